//! Reads a query from the arguments of `read_result`.

use serde_json::Value;

use super::{LONGEST_ARGUMENT, MOST_FIELDS, Query};
use crate::{Format, nearest::nearest, view::quote};

/// Every argument that `read_result` takes.
const NAMES: [&str; 8] = ["cursor", Format::ARGUMENT, "jq", "search", "lines", "select", "fields", "count_by"];
/// What models call our arguments when they guess.
const GUESSES: [(&str, &[&str]); 5] = [
    ("search", &["grep", "find", "pattern", "regex", "contains", "text", "q"]),
    ("lines", &["head", "tail", "range", "start_line", "end_line"]),
    ("select", &["path", "jsonpath"]),
    ("count_by", &["group_by", "count"]),
    (Format::ARGUMENT, &["format"]),
];
const NAME_CHARS: usize = 40;

const JQ_STANDS_ALONE: &str = "`jq` cannot be combined with `select`, `fields`, `count_by`, `search` or `lines`. Leave \
                               those out, and do their work in the program.";

impl Query {
    /// The schema of each argument, as the members of a JSON object.
    pub(crate) const ARGUMENTS: &str = concat!(
        r#""jq":{"type":"string","description":"Best for JSON, JSON Lines and CSV: a jq program to filter, sort, "#,
        r#"count or sum, such as .items | max_by(.size).name"},"#,
        r#""search":{"type":"string","description":"Literal text, any case. Gives matching records or numbered lines"},"#,
        r#""lines":{"type":"string","description":"For text: 120-180, or -50 for the last 50"},"#,
        r#""select":{"type":"string","description":"JSONPath, instead of jq: $.items[?@.state=='open']"},"#,
        r#""fields":{"type":"array","items":{"type":"string"},"description":"Keeps these of each record: user.login"},"#,
        r#""count_by":{"type":"string","description":"Counts records by this field"}"#,
    );

    /// `None` if the arguments of `read_result` hold no query. An error is for the model, and says what to do.
    pub(crate) fn from_arguments(arguments: &Value) -> Result<Option<Self>, String> {
        let given = |name| arguments.get(name).filter(|value| !value.is_null() && *value != "");
        let mut names = arguments.as_object().into_iter().flat_map(|arguments| arguments.keys());
        if let Some(name) = names.find(|name| !NAMES.contains(&name.as_str()) && given(name.as_str()).is_some()) {
            return Err(unknown(name));
        }
        let trimmed = |name, example| match given(name) {
            Some(Value::String(text)) => Ok(Some(text.trim()).filter(|text| !text.is_empty())),
            Some(_) => Err(format!("`{name}` must be one string, such as \"{example}\".")),
            None => Ok(None),
        };
        let count_by = trimmed("count_by", "user.login")?.map(|name| dotted("count_by", name)).transpose()?;
        let query = Self {
            select: trimmed("select", "$.items[0:10]")?.map(String::from),
            // Counts have no fields, and a model that turns from listing to counting tends to leave them in.
            fields: given("fields").filter(|_| count_by.is_none()).map_or(Ok(Vec::new()), fields)?,
            count_by,
            search: given("search").map(search).transpose()?,
            lines: given("lines").map(TryFrom::try_from).transpose()?,
            jq: trimmed("jq", ".items | length")?.map(String::from),
        };
        if query.jq.is_some() && (Self { jq: None, ..query.clone() }) != Self::default() {
            return Err(JQ_STANDS_ALONE.into());
        }
        Ok((query != Self::default()).then_some(query))
    }
}

/// An argument that was ignored would make the next page pass for its answer.
fn unknown(name: &str) -> String {
    let guessed = GUESSES.iter().find(|(_, guesses)| guesses.contains(&name)).map(|(ours, _)| *ours);
    let advice = match guessed.or_else(|| nearest(name, NAMES)) {
        Some(ours) => format!("Did you mean `{ours}`?"),
        None => r#"To filter, sort or limit records, use `jq`, as in ".items | sort_by(.id) | .[:5]"."#.to_owned(),
    };
    format!("There is no argument {}. {advice} The arguments are {}.", quote(name, NAME_CHARS), NAMES.join(", "))
}

fn bounded(argument: &str, text: &str) -> Result<String, String> {
    if text.len() > LONGEST_ARGUMENT {
        return Err(format!("`{argument}` has {} bytes, and the limit is {LONGEST_ARGUMENT}. Shorten it.", text.len()));
    }
    Ok(text.to_owned())
}

/// The name without the start of a JSONPath. The empty name is the record itself.
fn dotted(argument: &str, name: &str) -> Result<String, String> {
    let rest = name.strip_prefix(['$', '@']).filter(|rest| rest.is_empty() || rest.starts_with(['.', '[']));
    bounded(argument, rest.map_or(name, |rest| rest.trim_start_matches("[*]").trim_start_matches('.')))
}

fn search(value: &Value) -> Result<String, String> {
    match value {
        Value::String(text) => bounded("search", text),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => Err("`search` must be one string: the text to find.".into()),
    }
}

fn fields(value: &Value) -> Result<Vec<String>, String> {
    let names: Vec<String> = match value {
        // Some clients send an array as its JSON text.
        Value::String(text) => {
            serde_json::from_str(text).unwrap_or_else(|_| text.split(',').map(String::from).collect())
        }
        _ => serde::Deserialize::deserialize(value)
            .map_err(|_| r#"`fields` must be an array of dotted names, such as ["id","user.login"]."#)?,
    };
    if names.len() > MOST_FIELDS {
        return Err(format!("`fields` has {} names, and the limit is {MOST_FIELDS}. Name fewer.", names.len()));
    }
    names.iter().map(|name| name.trim()).filter(|name| !name.is_empty()).map(|name| dotted("fields", name)).collect()
}
