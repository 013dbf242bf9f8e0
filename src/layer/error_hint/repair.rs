//! Mends a copy of the arguments, and says what each change is for.

use serde_json::{Map, Value};

use super::{
    fault::{FAULTS, Fault, Flaw, faults},
    schema::{Place, Schemas, Step},
    words,
};
use crate::{Tool, json::quoted, nearest::nearest, view::quote};

/// Mending one fault can uncover the next, as when a misnamed argument also has the wrong type.
const ROUNDS: usize = 4;

/// The corrected call is left out if it is longer, and stands in for each unchanged value that is.
const CALL_BYTES: usize = 500;
const VALUE_BYTES: usize = 80;

const DESCRIPTION_CHARACTERS: usize = 100;

pub(super) struct Repair {
    pub(super) sentences: Vec<String>,
    arguments: Value,
    /// The places that a sentence is about.
    told: Vec<Place>,
    /// The places that only the model can fill, each with what belongs there.
    blanks: Vec<(Place, String)>,
    is_complete: bool,
}

enum Fix {
    Set(Value),
    Remove,
    Blank,
}

fn compile(schema: &Value) -> Option<jsonschema::Validator> {
    // Another crate may have turned on the features that fetch a `$ref`.
    jsonschema::options().offline().should_validate_formats(true).build(schema).ok()
}

impl Repair {
    pub(super) fn of(tool: &Tool, arguments: &Value) -> Self {
        let arguments = if arguments.is_null() { Map::new().into() } else { arguments.clone() };
        let mut repair =
            Self { sentences: Vec::new(), arguments, told: Vec::new(), blanks: Vec::new(), is_complete: false };
        let Some(validator) = tool.validator(compile) else { return repair };
        let (root, top) = (tool.input_schema(), Place::default());
        for _ in 0..ROUNDS {
            let mut arguments = repair.arguments.take();
            repair.rename(&mut arguments, &Schemas::at(root, &top), &top);
            let found = validator.iter_errors(&arguments).flat_map(|error| faults(&error, &arguments));
            let found = found.filter(|fault| repair.blank(&fault.place).is_none());
            let mut found: Vec<_> = found.take(FAULTS.saturating_sub(repair.told.len()).max(1)).collect();
            (repair.arguments, repair.is_complete) = (arguments, found.is_empty());
            if repair.is_complete {
                break;
            }
            // A list of choices says more than a type, and each place gets one sentence.
            found.sort_by_key(|fault| !matches!(fault.flaw, Flaw::Choice(_)));
            for (index, fault) in found.iter().enumerate() {
                if found[..index].iter().all(|earlier| earlier.place != fault.place) {
                    repair.mend(fault, root);
                }
            }
        }
        repair
    }

    fn tell(&mut self, place: Place, sentence: String) {
        if !self.told.contains(&place) {
            self.told.push(place);
            self.sentences.push(sentence);
        }
    }

    fn blank(&self, place: &Place) -> Option<&str> {
        self.blanks.iter().find(|(blank, _)| blank == place).map(|(_, expected)| &**expected)
    }

    /// Gives misspelt members their names. An open schema lets them pass, so the validator would not tell.
    fn rename(&mut self, value: &mut Value, schemas: &Schemas, place: &Place) {
        if schemas.is_empty() || self.told.len() >= FAULTS {
            return;
        }
        if let Value::Object(members) = value
            && !schemas.invites_other_names()
        {
            let names = schemas.names();
            let strays = members.keys().filter(|key| !names.contains(&key.as_str())).take(FAULTS).cloned();
            for stray in strays.collect::<Vec<_>>() {
                let absent = names.iter().copied().filter(|name| !members.contains_key(*name));
                let akin = || absent.clone().find(|name| schemas.requires(name) && are_akin(&stray, name));
                let Some(meant) = nearest(&stray, absent.clone()).or_else(akin) else { continue };
                let sentence =
                    format!("There is no argument `{}`; did you mean `{}`?", place.key(&stray), place.key(meant));
                self.tell(place.key(&stray), sentence);
                let renamed = |(key, member)| (if key == stray { meant.to_owned() } else { key }, member);
                *members = std::mem::take(members).into_iter().map(renamed).collect();
            }
        }
        let mut descend = |step: Step, child: &mut Value| {
            if child.is_object() || child.is_array() {
                self.rename(child, &schemas.inside(&step), &place.then(step));
            }
        };
        match value {
            Value::Object(members) => {
                members.iter_mut().for_each(|(key, child)| descend(Step::Key(key.clone()), child))
            }
            Value::Array(items) => (0..).zip(items).for_each(|(index, child)| descend(Step::Index(index), child)),
            _ => {}
        }
    }

    fn mend(&mut self, Fault { place, flaw }: &Fault, root: &Value) {
        let (schemas, name) = (Schemas::at(root, place), place.to_string());
        let sent = place.get(&self.arguments).unwrap_or(&Value::Null);
        let siblings = place.as_member().map(|(parent, key)| (Schemas::at(root, &parent), key));
        let is_optional = siblings.as_ref().is_some_and(|(parent, key)| !parent.requires(key));
        // Models send null and "" for what they mean to leave out.
        let or_blank = |value: Option<Value>| match value {
            _ if is_optional && (sent.is_null() || sent == "") => Fix::Remove,
            value => value.map_or(Fix::Blank, Fix::Set),
        };
        let (sentence, fix) = match flaw {
            Flaw::Missing(others) => {
                let names =
                    words::either(Vec::from_iter([place].into_iter().chain(others).map(|one| format!("`{one}`"))));
                let about = schemas.description().map(|text| format!(" ({})", quote(text, DESCRIPTION_CHARACTERS)));
                let what = others.is_empty().then(|| format!(": {}{}", schemas.expected(), about.unwrap_or_default()));
                (format!("{names} is required{}.", what.unwrap_or_default()), Fix::Blank)
            }
            Flaw::Unknown => {
                let names = siblings.iter().flat_map(|(parent, _)| parent.names());
                let names: Vec<_> = names.map(|name| format!("`{}`", words::name(name))).collect();
                let valid = if names.is_empty() { String::new() } else { format!(", only {}", words::either(names)) };
                (format!("There is no argument `{name}`{valid}."), Fix::Remove)
            }
            Flaw::Type(types) => {
                let converted = types.iter().find_map(|kind| converted(sent, kind));
                let expected = if types == &["null"] { words::kind("null") } else { schemas.expected() };
                (words::must_be(&name, &expected, sent), or_blank(converted))
            }
            Flaw::Choice(choices) => {
                let meant = words::meant(sent, choices);
                (words::must_be(&name, &words::choices(choices, meant), sent), or_blank(meant.cloned()))
            }
            Flaw::Format(format) => (words::must_be(&name, &words::format(format), sent), or_blank(None)),
            Flaw::Bound(side, bound) => {
                (words::must_be(&name, &format!("{side} {bound}"), sent), Fix::Set(bound.clone()))
            }
            Flaw::Other(clause) => (format!("`{name}` {clause}."), or_blank(None)),
        };
        self.tell(place.clone(), sentence);
        self.apply(place, fix, &schemas);
    }

    fn apply(&mut self, place: &Place, fix: Fix, schemas: &Schemas) {
        let member = place.as_member();
        let holder = member
            .as_ref()
            .and_then(|(parent, key)| Some((parent.get_mut(&mut self.arguments)?.as_object_mut()?, *key)));
        match (fix, holder) {
            (Fix::Remove, Some((members, key))) => members.retain(|name, _| name != key),
            (Fix::Set(value), _) => place.get_mut(&mut self.arguments).into_iter().for_each(|old| *old = value.clone()),
            (Fix::Blank | Fix::Remove, holder) => {
                holder.into_iter().for_each(|(members, key)| _ = members.entry(key).or_insert(Value::Null));
                self.blanks.push((place.clone(), schemas.expected()));
            }
        }
    }

    /// The corrected call, if there was something to correct and the schema has nothing more against it.
    pub(super) fn retry(&self, tool: &str) -> Option<String> {
        let top = Place::default();
        (self.is_complete && !self.sentences.is_empty() && self.blank(&top).is_none()).then_some(())?;
        let arguments = self.write(&self.arguments, &top)?;
        Some(format!("Try: {} {arguments}", words::name(tool)))
    }

    /// What stands in angle brackets is not JSON, so a model cannot send it on by mistake and save it over real text.
    fn write(&self, value: &Value, place: &Place) -> Option<String> {
        if let Some(expected) = self.blank(place) {
            return Some(format!("<{expected}>"));
        }
        if !place.0.is_empty() && !self.told.iter().any(|told| told.0.starts_with(&place.0)) {
            let json = value.to_string();
            return Some(if json.len() <= VALUE_BYTES { json } else { "<as before>".to_owned() });
        }
        let member =
            |(key, child): (&String, &Value)| Some(format!("{}:{}", quoted(key), self.write(child, &place.key(key))?));
        let item = |(index, child)| self.write(child, &place.then(Step::Index(index)));
        Some(match value {
            Value::Object(members) => format!("{{{}}}", listed(members.iter().map(member))?),
            Value::Array(items) => format!("[{}]", listed(items.iter().enumerate().map(item))?),
            _ => value.to_string(),
        })
    }
}

/// The children with commas between them, unless that gets too long.
fn listed(mut children: impl Iterator<Item = Option<String>>) -> Option<String> {
    let first = children.next().unwrap_or(Some(String::new()))?;
    let joined =
        children.try_fold(first, |joined, child| (joined.len() <= CALL_BYTES).then_some(joined + "," + &child?));
    joined.filter(|joined| joined.len() <= CALL_BYTES)
}

/// Whether one name is the start or the end of the other, as `q` is of `query` and `path` of `file_path`.
fn are_akin(one: &str, other: &str) -> bool {
    let (one, other) = (one.to_lowercase(), other.to_lowercase());
    let (short, long) = if one.len() < other.len() { (one, other) } else { (other, one) };
    !short.is_empty() && (long.starts_with(&short) || short.len() > 1 && long.ends_with(&short))
}

/// The same value as another JSON Schema type, where there is no doubt what that is.
fn converted(sent: &Value, kind: &str) -> Option<Value> {
    let is_of_kind = |value: &Value| match kind {
        "integer" => value.is_i64() || value.is_u64(),
        "number" => value.is_number(),
        "boolean" => value.is_boolean(),
        "object" => value.is_object(),
        "array" => value.is_array(),
        "string" => value.is_string(),
        _ => false,
    };
    let unwrapped = match sent {
        Value::String(text) if kind == "boolean" => text.to_lowercase().parse().ok(),
        Value::String(text) => text.parse().ok(),
        Value::Number(_) | Value::Bool(_) => Some(sent.to_string().into()),
        Value::Array(items) if items.len() == 1 => items.first().cloned(),
        _ => None,
    };
    unwrapped.filter(is_of_kind).or_else(|| (kind == "array" && !sent.is_null()).then(|| vec![sent.clone()].into()))
}
