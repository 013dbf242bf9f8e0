//! Reads a concise page as the model is meant to, and holds it to the original, record by record.

use std::collections::BTreeSet;

use proptest::{collection::vec, prelude::*, sample::select};
use serde_json::{Map, Value, json};

use crate::{
    generate::check,
    support::{Server, all_data, block_on, budget, value},
};

/// The page with each listing turned back into its records. The rows of a map or a tree keep their first cell.
pub(crate) fn expand(page: &Value) -> Value {
    Reader { notes: &Value::Null }.value(page)
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    notes: &'a Value,
}

impl Reader<'_> {
    fn value(self, value: &Value) -> Value {
        match (value, value.get("rows").or(value.get("records")).and_then(Value::as_array)) {
            (_, Some(list)) => list.iter().map(|item| Reader { notes: &value["notes"] }.record(item, value)).collect(),
            (Value::Array(items), _) => items.iter().map(|item| self.value(item)).collect(),
            (Value::Object(members), _) => merged(members.iter().map(|(name, value)| self.member(name, value))),
            _ => value.clone(),
        }
    }

    fn record(self, item: &Value, listing: &Value) -> Value {
        let mut record =
            if listing["columns"].is_null() { self.value(item) } else { self.row(&columns(listing), item) };
        for (name, lookup) in listing.as_object().unwrap() {
            let Some(path) = name.strip_prefix("by ") else { continue };
            let names = columns(lookup);
            each_at(&mut record, path.strip_suffix(names[0]).unwrap(), &mut |object| {
                let rows = lookup["rows"].as_array().unwrap();
                let Some(key) = get(object, names[0]) else { return };
                let row = rows.iter().find(|row| row[0] == *key).expect("each key has a row");
                merge(object, self.row(&names[1..], &row.as_array().unwrap()[1..].into()));
            });
        }
        for (path, template) in listing["derived"].as_object().into_iter().flatten() {
            let template = template.as_str().unwrap();
            let source = template.split(['{', '}']).nth(1).unwrap();
            let list = path.rfind("[*].").map_or("", |at| &path[..at + "[*].".len()]);
            each_at(&mut record, list, &mut |object| {
                let Some(from) = get(object, &source[list.len()..]).cloned() else { return };
                let text = from.as_str().map_or(from.to_string(), str::to_owned);
                let made = if template.starts_with('{') {
                    from
                } else {
                    template.replace(&format!("{{{source}}}"), &text).into()
                };
                merge(object, self.member(&path[list.len()..], &made));
            });
        }
        for section in ["common", "unless a record says otherwise"] {
            self.fill(&mut record, &listing[section], section == "common");
        }
        record
    }

    fn row(self, names: &[&str], row: &Value) -> Value {
        let cells = row.as_array().unwrap();
        let may_be_missing = usize::from(names.last() == Some(&"(other fields)"));
        assert!((names.len() - may_be_missing..=names.len()).contains(&cells.len()), "{row} under {names:?}");
        let filled = names.iter().zip(cells).filter(|(_, cell)| !cell.is_null());
        merged(
            filled
                .map(|(name, cell)| if *name == "(other fields)" { self.value(cell) } else { self.member(name, cell) }),
        )
    }

    /// The object that has `value` under a name such as `a.b`, `a[0].b`, `a[*].b` or `a[*].[b,c]`.
    fn member(self, name: &str, value: &Value) -> Value {
        let note = value.as_str().and_then(|text| self.notes.get(text.strip_prefix("see note ")?));
        let Some(at) = name.find(['.', '[']) else {
            return json!({name: self.value(note.map_or(value, only_value))});
        };
        let (key, rest) = name.split_at(at);
        let inner = match (rest.strip_prefix("[0]."), rest.strip_prefix("[*].")) {
            (Some(rest), _) => json!([self.member(rest, value)]),
            (_, Some(rest)) => {
                let items = note.map_or(value, only_value).as_array().unwrap().iter();
                match rest.strip_prefix('[') {
                    Some(names) => items.map(|row| self.row(&split_names(&names[..names.len() - 1]), row)).collect(),
                    None => items.map(|cell| self.row(&[rest], &json!([cell]))).collect(),
                }
            }
            _ => self.member(&rest[1..], value),
        };
        json!({key: inner})
    }

    /// Gives an object what a section of the header states for it.
    fn fill(self, object: &mut Value, section: &Value, is_common: bool) {
        for (name, stated) in section.as_object().into_iter().flatten() {
            if let Some(key) = name.strip_suffix("[*]") {
                let items = object.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten();
                items.for_each(|item| self.fill(item, stated, is_common));
            } else if let Some(key) = name.strip_suffix(" (if present)") {
                object.get_mut(key).into_iter().for_each(|inner| self.fill(inner, stated, is_common));
            } else if let Some(key) = name.strip_suffix("[0]") {
                merge(&mut object[key], json!([{}]));
                self.fill(&mut object[key][0], stated, is_common);
            } else if stated.is_object() && stated.get("rows").or(stated.get("records")).is_none() {
                merge(&mut object[name], json!({}));
                self.fill(&mut object[name], stated, is_common);
            } else if is_common || object.get(name).is_none() {
                merge(&mut object[name], self.value(stated));
            }
        }
    }
}

fn columns(table: &Value) -> Vec<&str> {
    table["columns"].as_array().unwrap().iter().map(|name| name.as_str().unwrap()).collect()
}

fn only_value(object: &Value) -> &Value {
    object.as_object().and_then(|members| members.values().next()).unwrap()
}

/// Splits at the commas that are in no brackets.
fn split_names(names: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |character| {
        depth += i32::from(character == '[') - i32::from(character == ']');
        character == ',' && depth == 0
    };
    names.split(is_separator).collect()
}

fn get<'a>(object: &'a Value, dotted: &str) -> Option<&'a Value> {
    dotted.split('.').try_fold(object, |value, step| match step.strip_suffix("[0]") {
        Some(key) => value.get(key)?.get(0),
        None => value.get(step),
    })
}

/// Visits the objects at a path that is empty or ends in a dot.
fn each_at(object: &mut Value, path: &str, visit: &mut dyn FnMut(&mut Value)) {
    let Some((step, rest)) = path.split_once('.') else { return visit(object) };
    match object.get_mut(step.split('[').next().unwrap()) {
        Some(Value::Array(items)) => items.iter_mut().for_each(|item| each_at(item, rest, visit)),
        Some(inner) => each_at(inner, rest, visit),
        None => {}
    }
}

fn merged(parts: impl Iterator<Item = Value>) -> Value {
    let mut whole = json!({});
    parts.for_each(|part| merge(&mut whole, part));
    whole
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

fn is_blank(value: &Value) -> bool {
    value.is_null() || value == "" || *value == json!([])
}

/// The only values of the generated records that are noise are links and etags.
fn is_noise(value: &Value) -> bool {
    match value {
        Value::String(text) if !text.is_empty() => text.starts_with("https://") || text.starts_with("W/"),
        Value::Array(items) => items.iter().all(is_noise),
        Value::Object(members) => !members.is_empty() && members.values().all(is_noise),
        other => is_blank(other),
    }
}

/// What a view shows and lacks, by path.
#[derive(Default)]
struct Ledger {
    shown: BTreeSet<String>,
    missing: BTreeSet<String>,
    /// Those of the missing that hold links, which a notice may only count.
    links: BTreeSet<String>,
    has_blanks: bool,
    has_clips: bool,
}

impl Ledger {
    /// Whatever is shown must be true of this very record, and whatever is not must be blank or noise.
    fn compare(&mut self, original: &Value, shown: &Value, path: &str) {
        self.shown.insert(path.to_owned());
        match (original, shown) {
            (Value::Object(members), Value::Object(kept)) => self.compare_members(members, kept, path),
            (Value::Array(items), Value::Array(kept)) => {
                let last = kept.last().and_then(Value::as_str);
                let marker = last.and_then(|last| last.strip_prefix("…[+")?.split_once(" items"));
                let kept = &kept[..kept.len() - usize::from(marker.is_some())];
                assert_eq!(kept.len() + marker.map_or(0, |(count, _)| count.parse().unwrap()), items.len());
                self.has_clips |= marker.is_some();
                items.iter().zip(kept).for_each(|(item, kept)| self.compare(item, kept, &format!("{path}[]")));
            }
            (Value::String(text), Value::String(kept)) if kept.contains("…[+") => {
                let start = kept.split("…[+").next().unwrap();
                assert!(text.starts_with(start) && start.chars().count() >= 40);
                self.has_clips = true;
            }
            _ => assert_eq!(original, shown, "at {path}"),
        }
    }

    fn compare_members(&mut self, members: &Map<String, Value>, kept: &Map<String, Value>, path: &str) {
        for (name, value) in kept {
            match name.split_once(" (") {
                Some((key, "count)")) => assert_eq!(value, members[key].as_array().unwrap().len()),
                Some((key, _)) => assert!(members[key].is_object()),
                None => assert!(members.contains_key(name), "{path}.{name} was made up"),
            }
        }
        for (key, member) in members {
            let path = format!("{path}.{key}");
            match kept.get(key) {
                Some(kept) => self.compare(member, kept, &path),
                None if is_blank(member) => self.has_blanks |= !kept.contains_key(&format!("{key} (count)")),
                // Its fields may all be blank or hidden here, and shown in other records.
                None if is_lone_object(member) && !is_noise(member) => {
                    self.compare(member, &if member.is_array() { json!([{}]) } else { json!({}) }, &path)
                }
                None if is_lone_object(member) && !member.to_string().contains('/') => {}
                None => {
                    assert!(is_noise(member), "{path} is hidden: {member}");
                    if member.to_string().contains("https://") {
                        self.links.insert(path.clone());
                    }
                    if !is_lone_object(member) {
                        self.missing.insert(path);
                    }
                }
            }
        }
    }
}

/// An object, alone or as the one item of a list, whose fields a table may show as columns.
fn is_lone_object(value: &Value) -> bool {
    value.is_object() || value.as_array().is_some_and(|items| items.len() == 1 && items[0].is_object())
}

/// Makes one field's value for the nth record.
#[derive(Clone, Debug)]
pub(crate) enum Maker {
    Constant(Value),
    OneOf(Vec<Value>),
    Counter,
    Link(&'static str),
    Etag,
    Prose,
    /// What it makes comes up again every so many records.
    Recurring(Box<Maker>, usize),
    /// One record in 25 has this value instead.
    Nearly(Box<Maker>, Value),
    Object(Vec<(&'static str, Maker)>),
    /// So many items, and up to so many more.
    List(Box<Maker>, usize, usize),
    Sometimes(Box<Maker>, Value),
}

impl Maker {
    pub(crate) fn make(&self, n: usize) -> Value {
        let mixed = n.wrapping_mul(2_654_435_761) >> 7;
        match self {
            Self::Constant(value) => value.clone(),
            Self::OneOf(values) => values[mixed % values.len()].clone(),
            Self::Counter => n.into(),
            Self::Link(start) => format!("{start}{n}").into(),
            Self::Etag => format!("W/{:016x}", mixed).into(),
            Self::Recurring(maker, period) => maker.make(n % period + 1_000_000),
            Self::Nearly(_, other) if n % 25 == 7 => other.clone(),
            Self::Nearly(maker, _) => maker.make(n),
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

pub(crate) fn fields(values: impl Strategy<Value = Maker>) -> impl Strategy<Value = Vec<(&'static str, Maker)>> {
    const KEYS: &[&str] = &[
        "id", "name", "title", "state", "user", "author", "url", "html_url", "draft", "count", "labels", "data",
        "body", "a", "b", "c", "d", "e", "f", "etag", "images", "spec",
    ];
    vec((select(KEYS), values), 1..9)
}

pub(crate) fn makers() -> impl Strategy<Value = Maker> {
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
        1 => Just(Maker::Etag),
        1 => Just(Maker::Prose),
    ];
    leaf.prop_recursive(4, 20, 4, move |inner| {
        prop_oneof![
            3 => fields(inner.clone()).prop_map(Maker::Object),
            3 => (inner.clone(), 0..3usize, select(&[0, 0, 2, 4][..])).prop_map(|(items, least, more)| Maker::List(items.into(), least, more)),
            1 => (0..90usize).prop_map(|more| Maker::List(Maker::Counter.into(), 0, more)),
            3 => (inner.clone(), 2..5usize).prop_map(|(maker, period)| Maker::Recurring(maker.into(), period)),
            1 => (inner.clone(), scalars()).prop_map(|(maker, other)| Maker::Nearly(maker.into(), other)),
            2 => (inner, scalars()).prop_map(|(maker, other)| Maker::Sometimes(maker.into(), other)),
        ]
    })
}

#[test]
fn every_value_is_with_its_record_or_is_noise_that_the_notice_names() {
    check(250, (fields(makers()), 2..45usize, select(&[1_200, 10_000][..])), |(mut fields, count, tokens)| {
        fields.push(("number", Maker::Counter));
        let records: Vec<_> = (0..count).map(|n| Maker::Object(fields.clone()).make(n + 100)).collect();
        let pages = block_on(Server::text(budget(tokens), json!({"items": records})).pages("concise"));
        let notices: Vec<_> = pages.iter().filter_map(|page| page.notice()).collect();
        // A record that is split between pages cannot be read from one, and a tree has its own test.
        if notices.iter().any(|notice| notice.contains("continues")) || all_data(&pages).concat().contains(" in tree)")
        {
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
            let hidden =
                notices[0].split_once("hid ").unwrap().1.split(';').next().unwrap().split(". ").next().unwrap();
            let key = path.rsplit('.').next().unwrap();
            let is_named = hidden.split(", ").any(|name| name.rsplit('.').next() == Some(key));
            let is_counted = ledger.links.contains(path) && hidden.contains(" link") || hidden.contains("more field");
            assert!(is_named || is_counted, "{path}: {hidden}");
        }
    });
}
