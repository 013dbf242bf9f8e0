//! Numbers. One keeps its spelling until a program computes with it, and integers of any length compare exactly.

use std::{cmp::Ordering, fmt};

use super::Str;

/// jq writes an exponent rather than more zeros than this, after the digits or before them.
const MOST_TRAILING_ZEROS: i32 = 15;
const MOST_LEADING_ZEROS: i32 = 3;

#[derive(Clone)]
pub(in crate::view::jq) enum Number {
    Integer(i64),
    Float(f64),
    /// A number in JSON's syntax.
    Spelled(Str),
}

impl Number {
    /// Reads a literal, or the input of `tonumber`. Forms that JSON lacks, such as `007` and `+1`, lose their spelling.
    pub(in crate::view::jq) fn parse(spelling: &Str) -> Option<Self> {
        let text = spelling.read().trim();
        let is_decimal = text.bytes().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte));
        let float = text.parse().ok().filter(|_| is_decimal || text == "nan")?;
        Some(if crate::json::is_number(text) {
            Self::Spelled(spelling.share(text))
        } else {
            text.parse().map_or(Self::Float(float), Self::Integer)
        })
    }

    /// The same number in the form that is quickest to compare.
    #[inline]
    pub(in crate::view::jq) fn parsed(&self) -> Self {
        match self {
            Self::Spelled(text) => match text.read().parse() {
                Ok(integer) => Self::Integer(integer),
                Err(_) if is_integer(text.as_str()) => self.clone(),
                Err(_) => Self::Float(self.to_f64()),
            },
            _ => self.clone(),
        }
    }

    #[inline]
    pub(in crate::view::jq) fn to_f64(&self) -> f64 {
        match self {
            Self::Integer(integer) => *integer as f64,
            Self::Float(float) => *float,
            Self::Spelled(text) => text.read().parse().unwrap_or(f64::NAN),
        }
    }

    pub(super) fn is_integer(&self) -> bool {
        match self {
            Self::Integer(_) => true,
            Self::Float(float) => float.fract() == 0.0,
            Self::Spelled(text) => is_integer(text.read()),
        }
    }

    /// Computes exactly if both numbers and the result are 64-bit integers, and with floats otherwise.
    pub(super) fn combine(&self, other: &Self, exact: fn(i64, i64) -> Option<i64>, float: fn(f64, f64) -> f64) -> Self {
        let left = self.parsed();
        let right = other.parsed();
        if let (Self::Integer(left), Self::Integer(right)) = (&left, &right)
            && let Some(result) = exact(*left, *right)
        {
            return Self::Integer(result);
        }
        Self::Float(float(left.to_f64(), right.to_f64()))
    }

    pub(in crate::view::jq) fn negated(&self) -> Self {
        match self.parsed() {
            Self::Integer(integer) => integer.checked_neg().map_or(Self::Float(-(integer as f64)), Self::Integer),
            Self::Float(float) => Self::Float(-float),
            Self::Spelled(text) => Self::Spelled(match text.as_str().strip_prefix('-') {
                Some(digits) => text.share(digits),
                None => Str::from("-").append(text.as_str()),
            }),
        }
    }

    /// As in jq, `nan` is below every number, itself included.
    #[inline]
    pub(super) fn compare(&self, other: &Self) -> Ordering {
        let left = self.parsed();
        let right = other.parsed();
        match (&left, &right) {
            (Self::Integer(left), Self::Integer(right)) => left.cmp(right),
            (Self::Float(_), _) | (_, Self::Float(_)) => {
                let left = left.to_f64();
                let unordered = if left.is_nan() { Ordering::Less } else { Ordering::Greater };
                left.partial_cmp(&right.to_f64()).unwrap_or(unordered)
            }
            _ => compare_integers(&left.to_string(), &right.to_string()),
        }
    }
}

fn is_integer(spelling: &str) -> bool {
    spelling.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-')
}

/// Compares integers that have no leading zeros.
fn compare_integers(left: &str, right: &str) -> Ordering {
    match (left.strip_prefix('-'), right.strip_prefix('-')) {
        (None, None) => left.len().cmp(&right.len()).then_with(|| left.cmp(right)),
        (None, Some(_)) => Ordering::Greater,
        (Some(_), None) => Ordering::Less,
        (Some(left), Some(right)) => compare_integers(right, left),
    }
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(integer) => write!(formatter, "{integer}"),
            Self::Spelled(text) => formatter.write_str(text.as_str()),
            Self::Float(float) if float.is_nan() => formatter.write_str("null"),
            Self::Float(float) => {
                let float = float.clamp(f64::MIN, f64::MAX);
                let scientific = format!("{float:e}");
                let (mantissa, exponent) = scientific.split_once('e').ok_or(fmt::Error)?;
                let exponent: i32 = exponent.parse().map_err(|_| fmt::Error)?;
                let digits = mantissa.bytes().filter(u8::is_ascii_digit).count() as i32;
                if exponent + 1 - digits > MOST_TRAILING_ZEROS || -exponent - 1 > MOST_LEADING_ZEROS {
                    write!(formatter, "{mantissa}e{exponent:+03}")
                } else {
                    write!(formatter, "{float}")
                }
            }
        }
    }
}
