//! The operators `+`, `-`, `*`, `/` and `%`.

use std::ops::{Add, Div, Mul, Neg, Rem, Sub};

use super::{Array, Number, Object, Result, Str, Value, compare, sorted_positions};
use crate::view::jq::meter;

impl Add for Value {
    type Output = Result;

    fn add(self, other: Self) -> Result {
        Ok(match (self, other) {
            (Self::Null, value) | (value, Self::Null) => value,
            (Self::Number(left), Self::Number(right)) => Self::Number(left.combine(&right, i64::checked_add, f64::add)),
            (Self::String(left), Self::String(right)) => Self::String(left.append(right.as_str())),
            (Self::Array(mut left), Self::Array(right)) => {
                left.extend(right.iter());
                Self::Array(left)
            }
            (Self::Object(mut left), Self::Object(right)) => {
                left.extend(right.iter());
                Self::Object(left)
            }
            (left, right) => return Err(left.error_with(&right, "cannot be added")),
        })
    }
}

impl Sub for Value {
    type Output = Result;

    fn sub(self, other: Self) -> Result {
        match (self, other) {
            (Self::Number(left), Self::Number(right)) => {
                Ok(Self::Number(left.combine(&right, i64::checked_sub, f64::sub)))
            }
            (Self::Array(left), Self::Array(right)) => Ok(without(&left, right)),
            (left, right) => Err(left.error_with(&right, "cannot be subtracted")),
        }
    }
}

fn without(array: &Array, mut unwanted: Array) -> Value {
    let unwanted = unwanted.as_slice();
    let sorted = sorted_positions(unwanted.len(), |left, right| compare(&unwanted[left], &unwanted[right]));
    array.iter().filter(|value| sorted.binary_search_by(|at| compare(&unwanted[*at], value)).is_err()).collect()
}

impl Mul for Value {
    type Output = Result;

    fn mul(self, other: Self) -> Result {
        match (self, other) {
            (Self::Number(left), Self::Number(right)) => {
                Ok(Self::Number(left.combine(&right, i64::checked_mul, f64::mul)))
            }
            (Self::String(text), Self::Number(times)) | (Self::Number(times), Self::String(text)) => {
                Ok(repeated(text.as_str(), times.to_f64()))
            }
            (Self::Object(left), Self::Object(right)) => Ok(merged(left, &right)),
            (left, right) => Err(left.error_with(&right, "cannot be multiplied")),
        }
    }
}

fn repeated(text: &str, times: f64) -> Value {
    let fits = times >= 0.0 && meter::make_room(text.len().saturating_mul(times as usize));
    if fits { text.repeat(times as usize).into() } else { Value::Null }
}

fn merged(mut left: Object, right: &Object) -> Value {
    for (key, value) in right.iter() {
        let value = match (left.take(&key), value) {
            (Value::Object(left), Value::Object(right)) => merged(left, &right),
            (_, value) => value,
        };
        left.insert(key, value);
    }
    Value::Object(left)
}

impl Div for Value {
    type Output = Result;

    fn div(self, other: Self) -> Result {
        let exact = |left: i64, right| (left.checked_rem(right)? == 0).then(|| left / right);
        match (&self, &other) {
            (Self::Number(_), Self::Number(right)) if right.to_f64() == 0.0 => {
                Err(self.error_with(&other, "cannot be divided because the divisor is zero"))
            }
            (Self::Number(left), Self::Number(right)) => Ok(Self::Number(left.combine(right, exact, f64::div))),
            (Self::String(text), Self::String(separator)) => Ok(split(text, separator.read())),
            _ => Err(self.error_with(&other, "cannot be divided")),
        }
    }
}

fn split(text: &Str, separator: &str) -> Value {
    let share = |part| Value::String(text.share(part));
    match text.read() {
        "" => Value::Array(Array::default()),
        whole if separator.is_empty() => whole.split_inclusive(|_| true).map(share).collect(),
        whole => whole.split(separator).map(share).collect(),
    }
}

impl Rem for Value {
    type Output = Result;

    fn rem(self, other: Self) -> Result {
        let truncated = |number: &Number| match number.parsed() {
            Number::Integer(integer) => integer,
            other => other.to_f64() as i64,
        };
        match (&self, &other) {
            (Self::Number(left), Self::Number(right)) => match truncated(right) {
                0 => Err(self.error_with(&other, "cannot be divided (remainder) because the divisor is zero")),
                divisor => Ok(Self::Number(Number::Integer(truncated(left).wrapping_rem(divisor)))),
            },
            _ => Err(self.error_with(&other, "cannot be divided")),
        }
    }
}

impl Neg for Value {
    type Output = Result;

    fn neg(self) -> Result {
        match &self {
            Self::Number(number) => Ok(Self::Number(number.negated())),
            _ => Err(self.error("cannot be negated")),
        }
    }
}
