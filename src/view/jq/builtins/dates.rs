//! Checks of what goes into jaq's date filters.

use jaq_core::native::bome;

use super::{Builtin, builtin};
use crate::view::jq::value::{Result, Value};

/// A format can pad each field to 255 characters, so a long one would take memory that is not counted.
const LONGEST_FORMAT: usize = 1_000;

/// The start of the year 10000. A later time is nearly always one in milliseconds.
const LATEST_SECONDS: f64 = 253_402_300_800.0;

pub(super) fn all() -> Vec<Builtin> {
    vec![
        builtin("_checked_time", 0, |(_, input)| bome(checked_time(input))),
        builtin("_checked_format", 0, |(_, input)| bome(checked_format(input))),
    ]
}

fn checked_time(time: Value) -> Result {
    match &time {
        Value::Number(seconds) if seconds.to_f64() >= LATEST_SECONDS => {
            Err(time.error("is too late for a time in seconds; divide milliseconds by 1000"))
        }
        Value::Number(_) => Ok(time),
        // jaq adds one to the month without a check.
        Value::Array(fields) if fields.get(1).is_some_and(|month| month < 12usize.into()) => Ok(time),
        Value::String(_) => Err(time.error("is not a time; read it with `fromdate` first")),
        _ => Err(time.error("is not a valid time")),
    }
}

fn checked_format(format: Value) -> Result {
    let text = format.string()?.read();
    // `%Q` would make jaq read the machine's time zone files.
    let names_zone =
        |directive: &str| directive.trim_start_matches(|flag: char| !flag.is_alphabetic()).starts_with('Q');
    if text.len() > LONGEST_FORMAT || text.split('%').skip(1).any(names_zone) {
        return Err(format.error("is not a valid date format"));
    }
    Ok(format)
}
