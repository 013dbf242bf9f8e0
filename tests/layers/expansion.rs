//! Reads a concise page as the model is meant to, and holds it to the original, record by record.

use std::collections::BTreeSet;

use proptest::{collection::vec, prelude::*, sample::select};
use serde_json::{Map, Value, json};

use crate::{
    generate::check,
    support::{Server, block_on, budget, value},
};

/// The page with each table turned back into a list of records.
pub(crate) fn expand(page: &Value) -> Value {
    let list = page.get("rows").or(page.get("records")).and_then(Value::as_array);
    match (page, list) {
        (_, Some(list)) => list.iter().map(|item| record(item, page)).collect(),
        (Value::Array(items), _) => items.iter().map(expand).collect(),
        (Value::Object(members), _) => members.iter().map(|(key, value)| (key.clone(), expand(value))).collect(),
        _ => page.clone(),
    }
}

fn record(item: &Value, table: &Value) -> Value {
    let mut record = json!({});
    let Some(columns) = table["columns"].as_array() else {
        merge(&mut record, expand(item));
        return with_common(record.clone(), &table["common"], &record["id"]);
    };
    assert!(columns.len() <= 12 && columns.len() == item.as_array().unwrap().len());
    for (name, cell) in columns.iter().map(|name| name.as_str().unwrap()).zip(item.as_array().unwrap()) {
        let nest =
            |inner, step: &str| step.strip_suffix("[0]").map_or(json!({step: inner}), |key| json!({key: [inner]}));
        if !cell.is_null() {
            merge(&mut record, if name == "..." { expand(cell) } else { name.rsplit('.').fold(expand(cell), nest) });
        }
    }
    with_common(record.clone(), &table["common"], &record["id"])
}

fn merge(into: &mut Value, other: Value) {
    match other {
        Value::Object(members) if into.is_object() => {
            members.into_iter().for_each(|(key, value)| merge(&mut into[key], value))
        }
        Value::Array(mut items) if into.is_array() => merge(&mut into[0], items.remove(0)),
        other => assert!(std::mem::replace(into, other).is_null(), "a value is stated twice"),
    }
}

fn with_common(mut record: Value, common: &Value, id: &Value) -> Value {
    for (key, shared) in common.as_object().unwrap_or(&Map::new()) {
        if let Some(list) = key.strip_suffix("[*]") {
            let items = record.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten();
            items.filter(|item| item.is_object()).for_each(|item| *item = with_common(item.take(), shared, id));
        } else if shared.is_object() && shared.get("rows").is_none() {
            let inner = with_common(record.get(key).cloned().unwrap_or(json!({})), shared, id);
            record[key] = inner;
        } else {
            let link = shared.as_str().map(|text| text.replace("{id}", &id.to_string()));
            merge(&mut record[key], link.map_or(expand(shared), Value::from));
        }
    }
    record
}

/// The object in a list of exactly one, whose fields a table shows as columns.
fn lone_item(value: &Value) -> Option<&Value> {
    value.as_array().filter(|items| items.len() == 1 && items[0].is_object())?.first()
}

fn is_blank(value: &Value) -> bool {
    let is_hollow = lone_item(value).unwrap_or(value).as_object().is_some_and(|members| members.values().all(is_blank));
    value.is_null() || value == "" || *value == json!([]) || is_hollow
}

#[derive(Default)]
struct Ledger {
    shown: BTreeSet<String>,
    missing: BTreeSet<String>,
    has_blanks: bool,
    has_clips: bool,
}

impl Ledger {
    /// Whatever is shown must be true of this very record.
    fn compare(&mut self, original: &Value, shown: &Value, path: &str) {
        if !is_blank(shown) {
            self.shown.insert(path.to_owned());
        }
        match (original, shown) {
            (Value::Object(members), Value::Object(kept)) => {
                assert!(
                    kept.iter().all(|(key, value)| members.contains_key(key) || is_blank(value)),
                    "{shown} is not in {original}"
                );
                for (key, member) in members {
                    match kept.get(key) {
                        None if is_blank(member) => self.has_blanks |= !kept.is_empty(),
                        None if member.is_object() => self.compare(member, &json!({}), &format!("{path}.{key}")),
                        None if lone_item(member).is_some() => {
                            self.compare(member, &json!([{}]), &format!("{path}.{key}"))
                        }
                        None => drop(self.missing.insert(format!("{path}.{key}"))),
                        Some(kept) if member.is_null() => assert!(is_blank(kept)),
                        Some(kept) => self.compare(member, kept, &format!("{path}.{key}")),
                    }
                }
            }
            (Value::Array(items), Value::Array(kept)) => {
                let marker =
                    kept.last().and_then(Value::as_str).and_then(|last| last.strip_prefix("…[+")?.split_once(" items"));
                let kept = &kept[..kept.len() - usize::from(marker.is_some())];
                assert_eq!(kept.len() + marker.map_or(0, |(count, _)| count.parse().unwrap()), items.len());
                self.has_clips |= marker.is_some();
                items.iter().zip(kept).for_each(|(item, kept)| self.compare(item, kept, &format!("{path}[]")));
            }
            (Value::String(text), Value::String(kept)) if let Some((start, _)) = kept.split_once("…[+") => {
                assert!(text.starts_with(start) && start.chars().count() >= 40);
                self.has_clips = true;
            }
            _ => assert_eq!(original, shown, "at {path}"),
        }
    }
}

/// Makes one field's value for the nth record.
#[derive(Clone, Debug)]
enum Maker {
    Constant(Value),
    OneOf(Vec<Value>),
    Counter,
    Link(&'static str),
    Prose,
    Object(Vec<(&'static str, Maker)>),
    /// So many items, and up to so many more.
    List(Box<Maker>, usize, usize),
    Sometimes(Box<Maker>, Value),
}

impl Maker {
    fn make(&self, n: usize) -> Value {
        let mixed = n.wrapping_mul(2_654_435_761) >> 7;
        match self {
            Self::Constant(value) => value.clone(),
            Self::OneOf(values) => values[mixed % values.len()].clone(),
            Self::Counter => n.into(),
            Self::Link(start) => format!("{start}{n}").into(),
            Self::Prose => format!("Note {n}. {}", "It goes on. ".repeat(mixed % 50)).into(),
            Self::Object(fields) => fields.iter().map(|(key, maker)| (*key, maker.make(n))).collect(),
            Self::List(items, least, more) => {
                (0..least + mixed % (more + 1)).map(|item| items.make(n * 3 + item)).collect()
            }
            Self::Sometimes(maker, other) => {
                if mixed.is_multiple_of(4) {
                    other.clone()
                } else {
                    maker.make(n)
                }
            }
        }
    }
}

fn fields(values: impl Strategy<Value = Maker>) -> impl Strategy<Value = Vec<(&'static str, Maker)>> {
    const KEYS: &[&str] = &[
        "name", "title", "state", "user", "author", "url", "html_url", "draft", "count", "labels", "data", "body", "a",
        "b", "c", "d", "e", "f", "etag", "images", "spec",
    ];
    vec((select(KEYS), values), 1..9)
}

fn makers() -> impl Strategy<Value = Maker> {
    let scalars = || {
        select(vec![
            json!(false),
            json!(true),
            json!(0),
            json!(null),
            json!(""),
            json!("open"),
            json!("a rather long constant"),
        ])
    };
    let leaf = prop_oneof![
        3 => scalars().prop_map(Maker::Constant),
        3 => vec(scalars(), 2..4).prop_map(Maker::OneOf),
        2 => Just(Maker::Counter),
        1 => select(&["https://example.com/t/", "https://api.example.com/t/"][..]).prop_map(Maker::Link),
        1 => Just(Maker::Prose),
    ];
    leaf.prop_recursive(4, 20, 4, move |inner| {
        prop_oneof![
            3 => fields(inner.clone()).prop_map(Maker::Object),
            3 => (inner.clone(), 0..3usize, select(&[0, 0, 2, 4][..])).prop_map(|(items, least, more)| Maker::List(items.into(), least, more)),
            1 => (0..20usize).prop_map(|more| Maker::List(Maker::Counter.into(), 0, more)),
            2 => (inner, scalars()).prop_map(|(maker, other)| Maker::Sometimes(maker.into(), other)),
        ]
    })
}

#[test]
fn every_value_is_with_its_record_or_accounted_for() {
    check(250, (fields(makers()), 2..30usize, select(&[1_200, 10_000][..])), |(mut fields, count, tokens)| {
        fields.push(("id", Maker::Counter));
        let records: Vec<_> = (0..count).map(|n| Maker::Object(fields.clone()).make(n + 100)).collect();
        let pages = block_on(Server::text(budget(tokens), json!({"items": records})).pages("concise"));
        let notices: Vec<_> = pages.iter().filter_map(|page| page.notice()).collect();
        if notices.iter().any(|notice| notice.contains("continues")) {
            return;
        }
        let shown: Vec<_> =
            pages.iter().flat_map(|page| expand(&value(page))["items"].as_array().unwrap().clone()).collect();
        assert_eq!(shown.len(), records.len());
        let mut ledger = Ledger::default();
        records.iter().zip(&shown).for_each(|(record, shown)| ledger.compare(record, shown, ""));

        assert!(ledger.missing.is_disjoint(&ledger.shown), "absent has two meanings: {:?}", ledger.missing);
        let says = |words: &str| !notices.is_empty() && notices.iter().all(|notice| notice.contains(words));
        assert!(!ledger.has_blanks || says("nulls and empties"), "{notices:?}");
        assert!(!ledger.has_clips || says("clipped"));
        for path in &ledger.missing {
            let hidden = notices[0].split_once("hid ").unwrap().1.split([';', '\n']).next().unwrap();
            let mut names = hidden.split(". ").next().unwrap().split(", ").map(|name| name.rsplit('.').next().unwrap());
            assert!(
                hidden.contains(" field") || names.any(|name| path.split(['.', '[']).any(|step| step == name)),
                "{path}: {hidden}"
            );
        }
    });
}
