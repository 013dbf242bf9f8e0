//! Every count, range, constant and list of values in an overview is checked against the records themselves.

use std::collections::BTreeMap;

use fastrand::Rng;
use regex::{Regex, regex};
use toolshape::ToolConfig;

use super::*;

/// Each key is used at one place only, so its values can be gathered without reading the overview's nesting.
enum Shape {
    Scalar { kind: u8, spread: i64 },
    Object(Vec<(String, f32, Shape)>),
    List(Box<Shape>),
}

fn object(random: &mut Rng, depth: usize, keys: &mut usize) -> Shape {
    let field = |_| {
        *keys += 1;
        let key = format!("k{keys}");
        let shape = match random.u8(..8) {
            0 if depth < 2 => object(random, depth + 1, keys),
            1 if depth < 2 => Shape::List(object(random, depth + 1, keys).into()),
            _ => Shape::Scalar { kind: random.u8(..6), spread: [1, 2, 5, 20, 150, 100_000][random.usize(..6)] },
        };
        (key, [1.0, 1.0, 0.5, 0.01][random.usize(..4)], shape)
    };
    Shape::Object((0..2 + depth * 2 + 5 * usize::from(depth == 0)).map(field).collect())
}

fn value(shape: &Shape, random: &mut Rng) -> Value {
    match shape {
        Shape::Object(fields) => {
            let mut object = serde_json::Map::new();
            for (key, share, shape) in fields {
                if random.f32() < *share {
                    object.insert(key.clone(), value(shape, random));
                }
            }
            object.into()
        }
        Shape::List(item) => (0..random.usize(..3)).map(|_| value(item, random)).collect(),
        Shape::Scalar { kind, spread } => match (kind, random.i64(0..*spread)) {
            (0, n) => json!(n - spread / 2),
            (1, n) => json!(n as f64 / 4.0 + 0.125),
            (2, n) => json!(format!("é{n}")),
            (3, n) => json!(format!("20{:02}-{:02}-01", n % 97, 1 + n % 12)),
            (4, n) => json!(n % 2 == 0),
            (_, n) => [json!(null), json!(n)][n as usize % 2].clone(),
        },
    }
}

/// The values of `key`, with null for each object beside which it could have stood.
fn gather(value: &Value, shape: &Shape, key: &str, found: &mut Vec<Value>) {
    match shape {
        Shape::List(item) => value.as_array().into_iter().flatten().for_each(|value| gather(value, item, key, found)),
        Shape::Object(fields) if value.is_object() => {
            for (name, _, shape) in fields {
                if name == key { found.push(value[key].clone()) } else { gather(&value[name], shape, key, found) }
            }
        }
        _ => {}
    }
}

fn statement() -> &'static Regex {
    regex!(r#"\b(k[0-9]+)(\?)?(?: ([^{\[,}\n][^,}\n]*))?[,}\n]"#)
}

/// Returns which kind of statement it was.
fn check(words: &str, values: &[Value]) -> &'static str {
    let parse = |json: &str| json.parse::<Value>().unwrap_or_else(|_| panic!("{json} in {words}"));
    let filled: Vec<_> = values.iter().filter(|value| !value.is_null()).collect();
    let mut counts = BTreeMap::new();
    filled.iter().for_each(|value| *counts.entry(value.to_string()).or_insert(0) += 1);
    let order = |a: &&&Value, b: &&&Value| (a.as_f64(), a.as_str()).partial_cmp(&(b.as_f64(), b.as_str())).unwrap();

    if let Some(only) = words.strip_prefix("always ").or(words.strip_prefix("= ")) {
        assert!(values.iter().all(|value| *value == parse(only)), "{words}");
        "constant"
    } else if let Some(example) = words.strip_prefix("e.g. ") {
        let (example, distinct) = example.split_once(" (").unwrap_or((example, ""));
        assert!(values.contains(&parse(example)), "{words}");
        assert!(distinct.is_empty() || distinct == format!("{} values)", counts.len()), "{words}");
        "example"
    } else if words.contains('×') {
        let pairs = words.split('|').filter_map(|pair| pair.split_once('×'));
        assert_eq!(
            pairs.map(|(value, count)| (value.to_owned(), count.parse().unwrap())).collect::<BTreeMap<_, _>>(),
            counts
        );
        "list"
    } else if ["null", "empty"].contains(&words) {
        assert!(filled.iter().all(|value| [json!([]), json!({})].contains(value)), "{words}");
        "empty"
    } else {
        let (least, greatest) = words.split_once("..").unwrap_or((words, words));
        assert_eq!(parse(least), **filled.iter().min_by(order).unwrap());
        assert_eq!(parse(greatest), **filled.iter().max_by(order).unwrap());
        "range"
    }
}

#[test]
fn all_that_an_overview_says_is_true_of_all_records() {
    let mut checked = BTreeMap::new();
    for seed in 0..120 {
        let mut random = Rng::with_seed(seed);
        let shape = Shape::List(object(&mut random, 0, &mut 0).into());
        let Shape::List(record) = &shape else { unreachable!() };
        let records: Value = (0..random.usize(200..500)).map(|_| value(record, &mut random)).collect();
        // An escape makes no other value.
        let original = records.to_string().replacen('é', r"\u00e9", 40);
        let config = Config::default().defaults(ToolConfig::new().max_tokens(random.usize(200..900)));
        let page = Stored::new(config, ToolResult::text(original)).call("get", json!({}));
        let Some(shown) = data(&page)[0].split("First (").next().filter(|shown| shown.starts_with("Overview")) else {
            continue;
        };
        assert_has(shown, &[&format!(".[] has {} records", records.as_array().unwrap().len())]);
        for found in
            statement().captures_iter(shown).filter(|found| !shown[..found.get(0).unwrap().start()].ends_with("like "))
        {
            let mut values = Vec::new();
            gather(&records, &shape, &found[1], &mut values);
            if let Some(words) = found.get(3) {
                *checked.entry(check(words.as_str(), &values)).or_insert(0) += 1;
            }
            if values.iter().any(|value| !value.is_null()) {
                assert_eq!(found.get(2).is_some(), values.iter().any(Value::is_null), "{} in {shown}", &found[0]);
            }
        }
    }
    assert!(["constant", "example", "list", "range"].iter().all(|kind| checked[kind] > 30), "{checked:?}");
}
