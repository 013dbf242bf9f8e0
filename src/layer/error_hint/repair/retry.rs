//! Writes the corrected call.
//!
//! What stands in angle brackets is not JSON, so a model cannot send it on by mistake and save it over real text.

use serde_json::Value;

use super::{
    Outcome, Repair,
    schema::{ArgumentPath, PathStep},
};
use crate::{
    json::quoted,
    layer::error_hint::{secrets::holds_secret, words},
};

/// The corrected call is left out if it is longer.
const CALL_BYTES: usize = 500;

/// An unchanged value is not repeated if it is longer.
const VALUE_BYTES: usize = 80;

const AS_BEFORE: &str = "<as before>";

impl Repair<'_> {
    /// The corrected call, if there was something to correct and the schema has nothing more against it.
    pub(super) fn retry(&self, tool: &str) -> Option<String> {
        let top = ArgumentPath::default();
        (self.outcome == Outcome::Mended && !self.sentences.is_empty() && self.blank(&top).is_none()).then_some(())?;
        let arguments = self.write(&self.arguments, &top)?;
        Some(format!("Try: {} {arguments}", words::name(tool)))
    }

    fn write(&self, value: &Value, path: &ArgumentPath) -> Option<String> {
        if let Some(expected) = self.blank(path) {
            return Some(format!("<{expected}>"));
        }
        let holds_change = path.0.is_empty() || self.changed.iter().any(|inner| inner.is_inside(path));
        if !holds_change {
            let json = value.to_string();
            let is_changed = self.changed.contains(path);
            return Some(match self.is_secret(path) || holds_secret(value) {
                true if is_changed => format!("<the same, as {}>", self.schemas_at(path).expected()),
                true => AS_BEFORE.to_owned(),
                false if is_changed || json.len() <= VALUE_BYTES => json,
                false => AS_BEFORE.to_owned(),
            });
        }
        let member =
            |(key, child): (&String, &Value)| Some(format!("{}:{}", quoted(key), self.write(child, &path.key(key))?));
        let item = |(index, child)| self.write(child, &path.then(PathStep::Index(index)));
        match value {
            Value::Object(members) => Some(format!("{{{}}}", listed(members.iter().map(member))?)),
            Value::Array(items) => Some(format!("[{}]", listed(items.iter().enumerate().map(item))?)),
            _ => None,
        }
    }
}

/// The children with commas between them, unless that gets too long.
fn listed(mut children: impl Iterator<Item = Option<String>>) -> Option<String> {
    let first = children.next().unwrap_or(Some(String::new()))?;
    let joined =
        children.try_fold(first, |joined, child| (joined.len() <= CALL_BYTES).then_some(joined + "," + &child?));
    joined.filter(|joined| joined.len() <= CALL_BYTES)
}
