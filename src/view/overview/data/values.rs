//! The ways to say which values a field has.

use super::field::{Field, InArrays};
use crate::{
    json::Node,
    view::{
        notice::kilobytes,
        source::is_base64,
        summary::{Summary, spelled},
    },
};

/// The most different values that are listed: of text, and of numbers, where a range says nearly as much.
const LISTED_STRINGS: usize = 24;
const LISTED_NUMBERS: usize = 6;
/// So few values are listed even if none of them repeats.
const ALWAYS_LISTED: usize = 3;
/// A single string up to this length is given whole. Of a longer one, the start is.
const WHOLE_BYTES: usize = 300;
const START_CHARS: usize = 60;

#[derive(Default)]
pub(super) struct Wordings {
    /// The one value, a range, or an example.
    pub(super) brief: Option<String>,
    /// All values with their counts.
    pub(super) list: Option<String>,
}

pub(super) fn wordings(field: &Field<'_>) -> Wordings {
    let summary = field.summary();
    let first = field.values.iter().next();
    let is_everywhere = |count: usize| count == summary.total && count >= field.holders;
    let the_only = |spelling: &str| {
        let verb = if summary.total == 1 { "= " } else { "always " };
        Wordings { brief: Some([verb, spelling].concat()), list: None }
    };
    let is_empty_array = summary.arrays > 0 && matches!(field.in_arrays, InArrays::Nothing);
    match (first, &summary.commonest[..]) {
        _ if is_everywhere(summary.nulls) => the_only("null"),
        _ if is_empty_array && is_everywhere(summary.arrays) => the_only("[]"),
        _ if summary.nulls == summary.total => Wordings { brief: Some("null".to_owned()), list: None },
        (Some(array), _) if matches!(field.in_arrays, InArrays::Few) => {
            let items: Vec<_> = array.values().map(|item| spelled(item, WHOLE_BYTES)).collect();
            the_only(&format!("[{}]", items.join(",")))
        }
        _ if summary.scalars() == 0 => Wordings::default(),
        (Some(value), _) if field.is_single && value.span().len() > WHOLE_BYTES => {
            Wordings { brief: Some(long_value(value)), list: None }
        }
        (Some(value), _) if field.is_single => the_only(&spelled(value, WHOLE_BYTES)),
        (_, [(value, count)]) if is_everywhere(*count) => the_only(&spelled(*value, WHOLE_BYTES)),
        _ => {
            // Booleans are nothing but their counts.
            let brief = (summary.strings + summary.numbers > 0).then(|| summary.in_brief());
            Wordings { brief, list: is_worth_listing(summary).then(|| summary.listed()).flatten() }
        }
    }
}

fn is_worth_listing(summary: &Summary<'_>) -> bool {
    let most = if summary.strings == 0 || summary.are_dates() { LISTED_NUMBERS } else { LISTED_STRINGS };
    let distinct = summary.distinct.unwrap_or(usize::MAX);
    distinct <= ALWAYS_LISTED || distinct <= most && distinct * 3 <= summary.scalars() * 2
}

fn long_value(value: Node<'_>) -> String {
    let lines = || value.as_str().map_or(0, |text| text.lines().count());
    let what = match (!is_base64(value)).then(lines) {
        None => " of base64".to_owned(),
        Some(lines @ 2..) => format!(" in {lines} lines"),
        Some(_) => String::new(),
    };
    format!("({}{what}) starts {}", kilobytes(value.span().len()), spelled(value, START_CHARS))
}
