//! What is wrong with a call's arguments, in terms that a model can act on.

use jsonschema::{
    ValidationError,
    error::{TypeKind, ValidationErrorKind as Kind},
};
use serde_json::Value;

use super::schema::ArgumentPath;
use crate::{layer::error_hint::words, view::counted};

/// A longer pattern says nothing to a reader.
const LONGEST_PATTERN: usize = 120;

/// About this many faults are looked at. With more, no corrected call is offered.
pub(super) const FAULTS: usize = 50;

#[derive(Clone, Debug)]
pub(super) struct Fault {
    pub(super) path: ArgumentPath,
    pub(super) flaw: Flaw,
}

#[derive(Clone, Debug)]
pub(super) enum Flaw {
    /// With the members that would do in its place.
    Missing(Vec<ArgumentPath>),
    Unknown,
    /// With the types that would do.
    Type(Vec<String>),
    Choice(Vec<Value>),
    /// A number is not "at most 100", for instance.
    Bound(String),
    /// The value does not "match /^a/", for instance.
    Rule(String),
    /// A whole clause, such as "must have at least 1 item".
    Other(String),
}

pub(super) fn faults(error: &ValidationError<'_>, arguments: &Value) -> Vec<Fault> {
    let path = ArgumentPath::of(error.instance_path().as_str(), arguments);
    let sent = error.instance();
    let size = |bound, limit: &u64, noun| {
        let size = sent.as_str().map(|text| text.chars().count());
        let size = size.or(sent.as_array().map(Vec::len)).or(sent.as_object().map(|members| members.len()));
        Flaw::Other(format!("must have {bound} {}, not {}", counted(*limit as usize, noun), size.unwrap_or_default()))
    };
    let unknown = |key: &String| Fault { path: path.key(key), flaw: Flaw::Unknown };
    let flaw = match error.kind() {
        Kind::Required { property } => {
            let path = path.key(property.as_str().unwrap_or_default());
            return vec![Fault { path, flaw: Flaw::Missing(Vec::new()) }];
        }
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            return unexpected.iter().map(unknown).collect();
        }
        // A closed object that names no members is reported as a whole.
        Kind::FalseSchema if error.schema_path().as_str().ends_with("/additionalProperties") => {
            let members = path.get(arguments).and_then(Value::as_object);
            return members.into_iter().flat_map(|members| members.keys()).map(unknown).collect();
        }
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
            let branch = |errors: &Vec<ValidationError>| {
                errors.iter().flat_map(|error| faults(error, arguments)).take(FAULTS).collect()
            };
            return of_union(path, context.iter().map(branch).collect());
        }
        Kind::Type { kind: TypeKind::Single(kind) } => Flaw::Type(vec![kind.to_string()]),
        Kind::Type { kind: TypeKind::Multiple(kinds) } => {
            Flaw::Type(kinds.iter().map(|kind| kind.to_string()).collect())
        }
        Kind::Enum { options } => Flaw::Choice(options.as_array().cloned().unwrap_or_default()),
        Kind::Constant { expected_value } => Flaw::Choice(vec![Value::clone(expected_value)]),
        Kind::Format { format } => Flaw::Rule(format!("be {}", in_format(format))),
        Kind::Maximum { limit } => Flaw::Bound(format!("at most {limit}")),
        Kind::Minimum { limit } => Flaw::Bound(format!("at least {limit}")),
        Kind::ExclusiveMaximum { limit } => Flaw::Bound(format!("less than {limit}")),
        Kind::ExclusiveMinimum { limit } => Flaw::Bound(format!("more than {limit}")),
        Kind::MultipleOf { multiple_of } => Flaw::Bound(format!("a multiple of {multiple_of}")),
        Kind::Pattern { pattern } if pattern.len() <= LONGEST_PATTERN => Flaw::Rule(format!("match /{pattern}/")),
        Kind::MaxLength { limit } => size("at most", limit, "character"),
        Kind::MinLength { limit } => size("at least", limit, "character"),
        Kind::MaxItems { limit } => size("at most", limit, "item"),
        Kind::MinItems { limit } => size("at least", limit, "item"),
        Kind::MaxProperties { limit } => size("at most", limit, "member"),
        Kind::MinProperties { limit } => size("at least", limit, "member"),
        Kind::UniqueItems => Flaw::Other("must not repeat an item".to_owned()),
        Kind::FalseSchema => Flaw::Other("is not allowed here".to_owned()),
        // These are faults of the schema, or of our checking.
        Kind::Referencing(_) | Kind::BacktrackLimitExceeded { .. } => return Vec::new(),
        other => Flaw::Other(format!("must satisfy `{}` in the tool's schema", other.keyword())),
    };
    vec![Fault { path, flaw }]
}

/// Every branch of an `anyOf` or `oneOf` failed. Keeps the faults of the one that the model was aiming at.
fn of_union(path: ArgumentPath, branches: Vec<Vec<Fault>>) -> Vec<Fault> {
    let types_in = |branch: &Vec<Fault>| {
        branch.iter().find_map(|fault| match &fault.flaw {
            Flaw::Type(types) if fault.path == path => Some(types.clone()),
            _ => None,
        })
    };
    let (of_other_type, viable): (Vec<_>, Vec<_>) = branches.into_iter().partition(|branch| types_in(branch).is_some());
    let Some(first) = viable.first() else {
        let types = of_other_type.iter().filter_map(types_in).flatten().collect();
        return vec![Fault { path, flaw: Flaw::Type(types) }];
    };

    // Constants spread over the branches are one enum, or the tag that tells the branches apart.
    let choices_at = |branch: &Vec<Fault>, path: &ArgumentPath| {
        branch.iter().find_map(|fault| match &fault.flaw {
            Flaw::Choice(choices) if fault.path == *path => Some(choices.clone()),
            _ => None,
        })
    };
    let merged = first.iter().find_map(|Fault { path, .. }| {
        let choices: Vec<_> = viable.iter().map(|branch| choices_at(branch, path)).collect::<Option<_>>()?;
        Some(Fault { path: path.clone(), flaw: Flaw::Choice(choices.concat()) })
    });
    if let Some(merged) = merged.filter(|_| viable.len() > 1) {
        return vec![merged];
    }

    let lone_missing = |branch: &Vec<Fault>| match &branch[..] {
        [Fault { path, flaw: Flaw::Missing(_) }] => Some(path.clone()),
        _ => None,
    };
    if let Some(mut paths) = viable.iter().map(lone_missing).collect::<Option<Vec<_>>>() {
        paths.dedup();
        return vec![Fault { path: paths.remove(0), flaw: Flaw::Missing(paths) }];
    }

    let is_wrong_tag = |fault: &&Fault| matches!(&fault.flaw, Flaw::Choice(choices) if choices.len() == 1);
    viable
        .into_iter()
        .min_by_key(|branch| (branch.iter().filter(is_wrong_tag).count(), branch.len()))
        .unwrap_or_default()
}

/// A value in one of JSON Schema's formats.
fn in_format(name: &str) -> String {
    let example = match name {
        "date-time" => "2026-01-31T09:30:00Z",
        "date" => "2026-01-31",
        "time" => "09:30:00Z",
        "duration" => "P1DT12H",
        "email" => "ada@example.com",
        "uri" | "iri" => "https://example.com/path",
        "uuid" => "123e4567-e89b-42d3-a456-426614174000",
        _ => return format!("in {} format", words::name(name)),
    };
    format!(r#"in {name} format, like "{example}""#)
}
