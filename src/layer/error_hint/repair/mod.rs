//! Holds the arguments of a failed call to the tool's schema, mends a copy of them, and says what each change is for.
//!
//! A model runs a corrected call without a second thought. So a value is filled in only where it has the
//! [`same_meaning`], and is otherwise left blank.

mod fault;
mod retry;
mod same_meaning;
mod schema;

use fault::{FAULTS, Fault, Flaw, faults};
use schema::{ArgumentPath, PathStep, Schemas};
use serde_json::{Map, Value};

use super::{
    lesson::Findings,
    secrets::{is_named_secret, names_secret},
    words,
};
use crate::{Tool, nearest::nearest, view::quote};

/// Mending one fault can uncover the next, as when a misnamed argument also has the wrong type.
const ROUNDS: usize = 4;

const DESCRIPTION_CHARACTERS: usize = 100;

/// What is wrong with the `arguments`, and the call to make in their place, of the tool that is `shown_name`.
pub(super) fn check(tool: &Tool, shown_name: Option<&str>, arguments: &Value) -> Findings {
    let Some(validator) = tool.validator(compile) else { return Findings::default() };
    let mut repair = Repair::new(tool, arguments);
    repair.run(validator);
    Findings { retry: shown_name.and_then(|name| repair.retry(name)), faults: repair.sentences }
}

fn compile(schema: &Value) -> Option<jsonschema::Validator> {
    // Another crate may have turned on the features that fetch a `$ref`.
    jsonschema::options().offline().should_validate_formats(true).build(schema).ok()
}

struct Repair<'t> {
    tool: &'t Tool,
    sentences: Vec<String>,
    arguments: Value,
    /// The paths that a sentence is about.
    told: Vec<ArgumentPath>,
    /// The paths whose name or value differs from what was sent.
    changed: Vec<ArgumentPath>,
    /// The paths that only the model can fill, each with what belongs there.
    blanks: Vec<(ArgumentPath, String)>,
    outcome: Outcome,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    /// The schema still has something against the arguments.
    Broken,
    Mended,
    /// The model asked for something that the tool cannot do, such as a dry run. A call without it means something else.
    Impossible,
}

enum Fix {
    Set(Value),
    Remove,
    /// With what belongs there.
    Blank(String),
}

impl<'t> Repair<'t> {
    fn new(tool: &'t Tool, arguments: &Value) -> Self {
        Self {
            tool,
            sentences: Vec::new(),
            arguments: if arguments.is_null() { Map::new().into() } else { arguments.clone() },
            told: Vec::new(),
            changed: Vec::new(),
            blanks: Vec::new(),
            outcome: Outcome::Broken,
        }
    }

    fn run(&mut self, validator: &jsonschema::Validator) {
        let top = ArgumentPath::default();
        for _ in 0..ROUNDS {
            let mut arguments = self.arguments.take();
            self.rename(&mut arguments, &self.schemas_at(&top), &top);
            let found = validator.iter_errors(&arguments).flat_map(|error| faults(&error, &arguments));
            let found = found.filter(|fault| !self.is_in_blank(&fault.path));
            let mut found: Vec<_> = found.take(FAULTS.saturating_sub(self.told.len()).max(1)).collect();
            self.arguments = arguments;
            if found.is_empty() {
                if self.outcome == Outcome::Broken {
                    self.outcome = Outcome::Mended;
                }
                return;
            }
            // A list of choices says more than a type, and each path gets one sentence.
            found.sort_by_key(|fault| !matches!(fault.flaw, Flaw::Choice(_)));
            for (index, fault) in found.iter().enumerate() {
                if found[..index].iter().all(|earlier| earlier.path != fault.path) {
                    self.mend(fault);
                }
            }
        }
    }

    fn schemas_at(&self, path: &ArgumentPath) -> Schemas<'t> {
        Schemas::at(self.tool.input_schema(), path)
    }

    fn tell(&mut self, path: ArgumentPath, sentence: String) {
        if !self.told.contains(&path) {
            self.told.push(path);
            self.sentences.push(sentence);
        }
    }

    fn blank(&self, path: &ArgumentPath) -> Option<&str> {
        self.blanks.iter().find(|(blank, _)| blank == path).map(|(_, expected)| &**expected)
    }

    fn is_in_blank(&self, path: &ArgumentPath) -> bool {
        self.blanks.iter().any(|(blank, _)| blank == path || path.is_inside(blank))
    }

    /// Whether the schema or a name says that the value at `path`, or one that holds it, is secret.
    fn is_secret(&self, path: &ArgumentPath) -> bool {
        (1..=path.0.len()).any(|length| {
            let outer = ArgumentPath(path.0[..length].to_vec());
            let is_secret_member = outer.as_member().is_some_and(|(parent, key)| {
                let is_value = key.eq_ignore_ascii_case("value");
                names_secret(key) || is_value && parent.get(&self.arguments).is_some_and(is_named_secret)
            });
            is_secret_member || self.schemas_at(&outer).marks_secret()
        }) || self.schemas_at(path).has_secret_member()
    }

    /// Gives misspelt members their names. An open schema lets them pass, so the validator would not tell.
    fn rename(&mut self, value: &mut Value, schemas: &Schemas, path: &ArgumentPath) {
        if schemas.is_empty() || self.told.len() >= FAULTS {
            return;
        }
        if let Value::Object(members) = value
            && !schemas.invites_other_names()
        {
            self.rename_members(members, schemas, path);
        }
        let mut descend = |step: PathStep, child: &mut Value| {
            if child.is_object() || child.is_array() {
                self.rename(child, &schemas.inside(&step), &path.then(step));
            }
        };
        match value {
            Value::Object(members) => {
                members.iter_mut().for_each(|(key, child)| descend(PathStep::Key(key.clone()), child))
            }
            Value::Array(items) => (0..).zip(items).for_each(|(index, child)| descend(PathStep::Index(index), child)),
            _ => {}
        }
    }

    fn rename_members(&mut self, members: &mut Map<String, Value>, schemas: &Schemas, path: &ArgumentPath) {
        let names = schemas.names();
        let strays = members.keys().filter(|key| !names.contains(&key.as_str())).take(FAULTS).cloned();
        for stray in strays.collect::<Vec<_>>() {
            let absent = names.iter().copied().filter(|name| !members.contains_key(*name));
            let same = absent.clone().find(|name| same_meaning::is_name(&stray, name));
            let akin = || absent.clone().find(|name| schemas.requires(name) && are_akin(&stray, name));
            let Some(meant) = same.or_else(|| nearest(&stray, absent.clone())).or_else(akin) else { continue };
            let meant_path = path.key(meant);
            self.tell(
                path.key(&stray),
                format!("There is no argument `{}`; did you mean `{meant_path}`?", path.key(&stray)),
            );
            // `exclude` is spelled much like `include`, and `timeout_ms` like `timeout`.
            if same.is_none() {
                self.blanks.push((meant_path.clone(), self.schemas_at(&meant_path).expected()));
            }
            self.changed.push(path.key(&stray));
            let renamed = |(key, member)| (if key == stray { meant.to_owned() } else { key }, member);
            *members = std::mem::take(members).into_iter().map(renamed).collect();
        }
    }

    fn mend(&mut self, Fault { path, flaw }: &Fault) {
        let schemas = self.schemas_at(path);
        let sent = path.get(&self.arguments).unwrap_or(&Value::Null);
        let shown = Some(sent).filter(|_| !self.is_secret(path));
        let must = |rule: &str| words::must(&path.to_string(), rule, shown);
        let or_blank = |value: Option<Value>| value.map_or_else(|| self.unmendable(path, sent), Fix::Set);
        let (sentence, fix) = match flaw {
            Flaw::Missing(others) => (missing(path, others, &schemas), Fix::Blank(schemas.expected())),
            Flaw::Unknown => {
                if !sent.is_null() {
                    self.outcome = Outcome::Impossible;
                }
                (self.unknown(path), Fix::Remove)
            }
            Flaw::Type(types) => {
                let expected = if types == &["null"] { words::kind("null") } else { schemas.expected() };
                let converted = types.iter().find_map(|kind| same_meaning::converted(sent, kind));
                (must(&format!("be {expected}")), or_blank(converted))
            }
            Flaw::Choice(choices) => {
                let listed = words::choices(choices, words::meant(sent, choices));
                (must(&format!("be {listed}")), or_blank(same_meaning::choice(sent, choices).cloned()))
            }
            Flaw::Bound(bound) => {
                (must(&format!("be {bound}")), Fix::Blank(format!("{}, {bound}", schemas.expected())))
            }
            Flaw::Rule(rule) => (must(rule), or_blank(None)),
            Flaw::Other(clause) => (format!("`{path}` {clause}."), or_blank(None)),
        };
        self.tell(path.clone(), sentence);
        self.apply(path, fix);
    }

    /// Models send null and "" for what they mean to leave out. But to a tool that writes, they may mean "clear it".
    fn unmendable(&self, path: &ArgumentPath, sent: &Value) -> Fix {
        let expected = self.schemas_at(path).expected();
        let is_optional = path.as_member().is_some_and(|(parent, key)| !self.schemas_at(&parent).requires(key));
        match is_optional && (sent.is_null() || sent == "") {
            true if self.tool.is_read_only() => Fix::Remove,
            true => Fix::Blank(format!("{expected}, or leave it out")),
            false => Fix::Blank(expected),
        }
    }

    fn unknown(&self, path: &ArgumentPath) -> String {
        let names = path.as_member().map(|(parent, _)| self.schemas_at(&parent).names()).unwrap_or_default();
        let names: Vec<_> = names.into_iter().map(|name| format!("`{}`", words::name(name))).collect();
        let valid = if names.is_empty() { String::new() } else { format!(", only {}", words::either(names)) };
        format!("There is no argument `{path}`{valid}.")
    }

    fn apply(&mut self, path: &ArgumentPath, fix: Fix) {
        self.changed.push(path.clone());
        let member = path.as_member();
        let holder = member.as_ref().and_then(|(parent, _)| parent.get_mut(&mut self.arguments)?.as_object_mut());
        match (fix, holder.zip(member.as_ref().map(|(_, key)| *key))) {
            (Fix::Remove, Some((members, key))) => members.retain(|name, _| name != key),
            (Fix::Remove, None) => self.outcome = Outcome::Impossible,
            (Fix::Set(value), _) => path.get_mut(&mut self.arguments).into_iter().for_each(|old| *old = value.clone()),
            (Fix::Blank(expected), holder) => {
                if let Some((members, key)) = holder {
                    members.entry(key).or_insert(Value::Null);
                }
                self.blanks.push((path.clone(), expected));
            }
        }
    }
}

/// Says that `path` is required, or one of the `others` in its place.
fn missing(path: &ArgumentPath, others: &[ArgumentPath], schemas: &Schemas) -> String {
    if !others.is_empty() {
        let names: Vec<_> = [path].into_iter().chain(others).map(|one| format!("`{one}`")).collect();
        return format!("{} is required.", words::either(names));
    }
    let about = schemas.description().map(|text| format!(" ({})", quote(text, DESCRIPTION_CHARACTERS)));
    format!("`{path}` is required: {}{}.", schemas.expected(), about.unwrap_or_default())
}

/// Whether one name is the start or the end of the other, as `q` is of `query` and `path` of `file_path`.
fn are_akin(one: &str, other: &str) -> bool {
    let mut names = [one, other].map(str::to_lowercase);
    names.sort_by_key(String::len);
    let [short, long] = names;
    !short.is_empty() && (long.starts_with(&short) || short.len() > 1 && long.ends_with(&short))
}
