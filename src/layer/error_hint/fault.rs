//! What is wrong with a call's arguments, in terms that a model can act on.

use jsonschema::{
    ValidationError,
    error::{TypeKind, ValidationErrorKind as Kind},
};
use serde_json::Value;

use super::{schema::Place, words};
use crate::view::counted;

/// About this many faults are looked at. With more, no corrected call is offered.
pub(super) const FAULTS: usize = 50;

#[derive(Clone, Debug)]
pub(super) struct Fault {
    pub(super) place: Place,
    pub(super) flaw: Flaw,
}

#[derive(Clone, Debug)]
pub(super) enum Flaw {
    /// With the members that would do in its place.
    Missing(Vec<Place>),
    Unknown,
    /// With the types that would do.
    Type(Vec<String>),
    Choice(Vec<Value>),
    Format(String),
    /// Past an inclusive bound: "at most" or "at least", and the bound.
    Bound(&'static str, Value),
    /// A whole clause, such as "must have at least 1 item".
    Other(String),
}

pub(super) fn faults(error: &ValidationError<'_>, arguments: &Value) -> Vec<Fault> {
    let place = Place::of(error.instance_path().as_str(), arguments);
    let sent = error.instance();
    let must = |rule: String| Flaw::Other(format!("must {rule}, not {}", words::value(sent)));
    let size = |bound, limit: &u64, noun| {
        let size = sent.as_str().map(|text| text.chars().count());
        let size = size.or(sent.as_array().map(Vec::len)).or(sent.as_object().map(|members| members.len()));
        Flaw::Other(format!("must have {bound} {}, not {}", counted(*limit as usize, noun), size.unwrap_or_default()))
    };
    let unknown = |key: &String| Fault { place: place.key(key), flaw: Flaw::Unknown };
    let flaw = match error.kind() {
        Kind::Required { property } => {
            let place = place.key(property.as_str().unwrap_or_default());
            return vec![Fault { place, flaw: Flaw::Missing(Vec::new()) }];
        }
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            return unexpected.iter().map(unknown).collect();
        }
        // A closed object that names no members is reported as a whole.
        Kind::FalseSchema if error.schema_path().as_str().ends_with("/additionalProperties") => {
            let members = place.get(arguments).and_then(Value::as_object);
            return members.into_iter().flat_map(|members| members.keys()).map(unknown).collect();
        }
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
            let branch = |errors: &Vec<ValidationError>| {
                errors.iter().flat_map(|error| faults(error, arguments)).take(FAULTS).collect()
            };
            return of_union(place, context.iter().map(branch).collect());
        }
        Kind::Type { kind: TypeKind::Single(kind) } => Flaw::Type(vec![kind.to_string()]),
        Kind::Type { kind: TypeKind::Multiple(kinds) } => {
            Flaw::Type(kinds.iter().map(|kind| kind.to_string()).collect())
        }
        Kind::Enum { options } => Flaw::Choice(options.as_array().cloned().unwrap_or_default()),
        Kind::Constant { expected_value } => Flaw::Choice(vec![Value::clone(expected_value)]),
        Kind::Format { format } => Flaw::Format(format.clone()),
        Kind::Maximum { limit } => Flaw::Bound("at most", limit.clone()),
        Kind::Minimum { limit } => Flaw::Bound("at least", limit.clone()),
        Kind::ExclusiveMaximum { limit } => must(format!("be less than {limit}")),
        Kind::ExclusiveMinimum { limit } => must(format!("be more than {limit}")),
        Kind::MultipleOf { multiple_of } => must(format!("be a multiple of {multiple_of}")),
        Kind::Pattern { pattern } if pattern.len() <= 120 => must(format!("match /{pattern}/")),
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
    vec![Fault { place, flaw }]
}

/// Every branch of an `anyOf` or `oneOf` failed. Keeps the faults of the one that the model was aiming at.
fn of_union(place: Place, branches: Vec<Vec<Fault>>) -> Vec<Fault> {
    let types_in = |branch: &Vec<Fault>| {
        branch.iter().find_map(|fault| match &fault.flaw {
            Flaw::Type(types) if fault.place == place => Some(types.clone()),
            _ => None,
        })
    };
    let (of_other_type, viable): (Vec<_>, Vec<_>) = branches.into_iter().partition(|branch| types_in(branch).is_some());
    let Some(first) = viable.first() else {
        let types = of_other_type.iter().filter_map(types_in).flatten().collect();
        return vec![Fault { place, flaw: Flaw::Type(types) }];
    };

    // Constants spread over the branches are one enum, or the tag that tells the branches apart.
    let choices_at = |branch: &Vec<Fault>, place: &Place| {
        branch.iter().find_map(|fault| match &fault.flaw {
            Flaw::Choice(choices) if fault.place == *place => Some(choices.clone()),
            _ => None,
        })
    };
    let merged = first.iter().find_map(|Fault { place, .. }| {
        let choices: Vec<_> = viable.iter().map(|branch| choices_at(branch, place)).collect::<Option<_>>()?;
        Some(Fault { place: place.clone(), flaw: Flaw::Choice(choices.concat()) })
    });
    if let Some(merged) = merged.filter(|_| viable.len() > 1) {
        return vec![merged];
    }

    let lone_missing = |branch: &Vec<Fault>| match &branch[..] {
        [Fault { place, flaw: Flaw::Missing(_) }] => Some(place.clone()),
        _ => None,
    };
    if let Some(mut places) = viable.iter().map(lone_missing).collect::<Option<Vec<_>>>() {
        places.dedup();
        return vec![Fault { place: places.remove(0), flaw: Flaw::Missing(places) }];
    }

    let is_wrong_tag = |fault: &&Fault| matches!(&fault.flaw, Flaw::Choice(choices) if choices.len() == 1);
    viable
        .into_iter()
        .min_by_key(|branch| (branch.iter().filter(is_wrong_tag).count(), branch.len()))
        .unwrap_or_default()
}
