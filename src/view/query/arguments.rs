//! Reads a query from the arguments of `read_result`.

use serde_json::Value;

use super::{LONGEST_ARGUMENT, MOST_FIELDS, Query};

impl Query {
    /// The schema of each argument, as the members of a JSON object.
    pub(crate) const ARGUMENTS: &str = concat!(
        r#""select":{"type":"string","description":"JSONPath (RFC 9535) over the original, such as "#,
        r#"$.items[?@.state=='open'], $.items[40:60] or $.items[3].body. Gives the matches in full"},"#,
        r#""fields":{"type":"array","items":{"type":"string"},"#,
        r#""description":"Dotted names to keep in each record or match, such as user.login"},"#,
        r#""count_by":{"type":"string","description":"A dotted name. Counts the records that have each of its values"},"#,
        r#""search":{"type":"string","#,
        r#""description":"Literal text, in any case. Gives matching records, or numbered lines"},"#,
        r#""lines":{"type":"string","description":"Lines of text, such as 120-180, or -50 for the last 50"}"#,
    );

    /// `None` if the arguments of `read_result` hold no query. An error is for the model, and says what to do.
    pub(crate) fn from_arguments(arguments: &Value) -> Result<Option<Self>, String> {
        let given = |name| arguments.get(name).filter(|value| !value.is_null() && *value != "");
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
        };
        Ok((query != Self::default()).then_some(query))
    }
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
