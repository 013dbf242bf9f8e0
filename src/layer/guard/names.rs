//! A name that a page wrote beside an id is not part of the data.

use std::collections::BTreeSet;

use serde_json::Value;

use super::recall;
use crate::{
    Config, Names, ToolCall,
    call::{Arguments, each_string},
    layer::storage::Storage,
    limits,
    view::{Legend, ids_in_text, quote},
};

/// How much of the named id the error repeats.
const QUOTED_CHARS: usize = 120;

fn key(id: &str) -> String {
    format!("name of {id}")
}

/// A note for each name that a page shows.
pub(in crate::layer) fn notes(legend: &Legend) -> impl Iterator<Item = (String, String)> {
    legend.shown_names().map(|(id, name)| (key(id), name))
}

pub(super) fn may_hold(config: &Config, arguments: Arguments<'_>) -> bool {
    config.all_names().any(|names| {
        arguments
            .has_string(&|text| text == "name" && !names.at.is_empty() || ids_in_text(names, text).next().is_some())
    })
}

/// A place in the arguments where an id may have its name beside it.
enum Suspect<'a> {
    InText { names: &'a Names, text: &'a str, matched: &'a str, id: &'a str },
    Object { value: &'a Value, id: String },
}

impl Suspect<'_> {
    fn id(&self) -> &str {
        match self {
            Self::InText { id, .. } => id,
            Self::Object { id, .. } => id,
        }
    }

    /// What is wrong, if the id stands here with the `name` that was shown for it.
    fn problem(&self, name: &str) -> Option<String> {
        let (shown, original) = match self {
            Self::InText { names, text, matched, id } => {
                let phrase = Some(names.phrase(matched, id, name))
                    .filter(|phrase| phrase != matched && text.contains(phrase))?;
                (quote(&phrase, QUOTED_CHARS), quote(matched, QUOTED_CHARS))
            }
            Self::Object { value, id } if value["name"] == name => {
                let id = quote(id, QUOTED_CHARS);
                (format!(r#"{{"id":{id},"name":{}}}"#, quote(name, QUOTED_CHARS)), id)
            }
            Self::Object { .. } => return None,
        };
        Some(format!(
            "the arguments contain {shown}, where the name was added only for you to read. The data has {original}: \
             send that, and likewise every other id without its name."
        ))
    }
}

/// Finds the objects that have just an id and a name.
fn find_objects<'a>(value: &'a Value, suspects: &mut Vec<Suspect<'a>>) {
    match value {
        Value::Object(members) if members.len() == 2 && value["name"].is_string() && members.contains_key("id") => {
            let id = value["id"].as_str().map_or_else(|| value["id"].to_string(), str::to_owned);
            suspects.push(Suspect::Object { value, id });
        }
        Value::Object(members) => members.values().for_each(|member| find_objects(member, suspects)),
        Value::Array(items) => items.iter().for_each(|item| find_objects(item, suspects)),
        _ => {}
    }
}

pub(super) async fn problem(config: &Config, storage: &Storage, call: &ToolCall) -> Option<String> {
    let mut suspects = Vec::new();
    for names in config.all_names() {
        each_string(call.arguments(), &mut |text| {
            let mut seen = BTreeSet::new();
            let found = ids_in_text(names, text).filter(|(matched, _)| seen.insert(matched.as_str()));
            suspects.extend(found.map(|(matched, id)| Suspect::InText { names, text, matched: matched.as_str(), id }));
        });
    }
    // The arguments themselves are no id's place, however much they look like one.
    if config.all_names().any(|names| !names.at.is_empty()) {
        let arguments = call.arguments().as_object().into_iter().flat_map(|members| members.values());
        arguments.for_each(|value| find_objects(value, &mut suspects));
    }
    suspects.truncate(limits::IDS_A_PAGE);
    let keys: Vec<_> = suspects.iter().map(|suspect| key(suspect.id())).collect();
    let names = recall(storage, call, &keys).await;
    suspects.iter().zip(names).find_map(|(suspect, name)| suspect.problem(&name?))
}
