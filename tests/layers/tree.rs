//! An independent, lossless reading of JSON, to compare pages with their original.

use std::{collections::BTreeMap, fmt};

use serde::{
    Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;

/// A scalar or an empty container as it is spelled, under its keys and brackets.
type Leaf = (String, String);

struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Vec<(&'a RawValue, &'a RawValue)>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

fn leaves(json: &str, path: &str) -> Vec<Leaf> {
    let json = serde_json::from_str::<&RawValue>(json).unwrap_or_else(|error| panic!("{error}: {json}")).get();
    let (children, empty): (Vec<(&str, &RawValue)>, _) = match json.as_bytes()[0] {
        b'[' => {
            (serde_json::from_str::<Vec<&RawValue>>(json).unwrap().into_iter().map(|item| ("[]", item)).collect(), "[]")
        }
        b'{' => {
            let members = serde_json::Deserializer::from_str(json).deserialize_map(Members).unwrap();
            (members.into_iter().map(|(key, value)| (key.get(), value)).collect(), "{}")
        }
        _ => (Vec::new(), json),
    };
    if children.is_empty() {
        return vec![(path.to_owned(), empty.to_owned())];
    }
    children.into_iter().flat_map(|(step, child)| leaves(child.get(), &format!("{path}{step}"))).collect()
}

/// The values at each path, run together so that a split string is whole again.
fn by_path(leaves: impl IntoIterator<Item = Leaf>) -> BTreeMap<String, String> {
    let mut paths = BTreeMap::<_, String>::new();
    for (path, value) in leaves {
        let inside =
            value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).filter(|inside| !inside.is_empty());
        paths.entry(path).or_default().push_str(&inside.map_or(format!("\0{value}\0"), String::from));
    }
    paths
}

/// Each page is JSON in the original's order, and together they hold each value exactly once, as it was spelled.
#[track_caller]
pub(crate) fn assert_whole(original: &str, pages: &[&str]) {
    let wanted = leaves(original, "$");
    let pages: Vec<_> = pages.iter().map(|page| leaves(page, "$")).collect();
    for page in &pages {
        let mut rest = wanted.iter();
        assert!(page.iter().all(|(path, _)| rest.any(|(other, _)| other == path)), "out of order: {page:?}");
    }
    assert_eq!(by_path(pages.concat()), by_path(wanted));
}
