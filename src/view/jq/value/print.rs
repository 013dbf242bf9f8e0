//! Values as compact JSON.

use std::fmt::{self, Write};

use super::{Array, Object, Str, Value};
use crate::{
    json::{push_plainly, quoted},
    view::jq::meter::{self, Limit},
};

/// How much of a value an error message shows.
const EXCERPT_BYTES: usize = 30;

impl Value {
    /// Appends the value, and returns whether `out` is still within `most_bytes`. If not, it holds only a start.
    pub(in crate::view::jq) fn print(&self, out: &mut String, most_bytes: usize) -> bool {
        let room = most_bytes.saturating_sub(out.len());
        match self {
            Self::Null => out.push_str("null"),
            Self::Bool(value) => out.push_str(if *value { "true" } else { "false" }),
            Self::Number(number) => write!(out, "{number}").expect("a number can be written"),
            Self::String(text) => print_string(text, out, room),
            Self::Array(Array::Stored(stored)) | Self::Object(Object::Stored(stored))
                if stored.node().span().len() <= room =>
            {
                let node = stored.node();
                meter::spend_on_bytes(node.span().len());
                if node.is_minified() { push_plainly(out, node.raw()) } else { push_plainly(out, &node.minified()) }
            }
            Self::Array(array) => {
                out.push('[');
                for (position, value) in array.iter().enumerate() {
                    out.push_str(if position > 0 { "," } else { "" });
                    if !value.print(out, most_bytes) {
                        return false;
                    }
                }
                out.push(']');
            }
            Self::Object(object) => {
                out.push('{');
                for (position, (key, value)) in object.iter().enumerate() {
                    out.push_str(if position > 0 { "," } else { "" });
                    print_string(&key, out, most_bytes.saturating_sub(out.len()));
                    out.push(':');
                    if !value.print(out, most_bytes) {
                        return false;
                    }
                }
                out.push('}');
            }
        }
        out.len() <= most_bytes
    }

    /// `tojson`
    pub(in crate::view::jq) fn to_json(&self) -> Self {
        let mut json = String::new();
        // A growing string may take twice its length.
        if !self.print(&mut json, meter::room() / 2) {
            meter::exceed(Limit::Memory);
        }
        json.into()
    }
}

/// A string that is longer than `room` is cut just past it.
fn print_string(text: &Str, out: &mut String, room: usize) {
    let shown = &text.as_str()[..text.as_str().ceil_char_boundary(room)];
    meter::spend_on_bytes(shown.len());
    match text {
        Str::Stored { .. } => out.extend(["\"", shown, "\""]),
        Str::Built(_) => out.push_str(&quoted(shown)),
    }
}

/// The start of the value, for error messages.
impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut json = String::new();
        let ellipsis = if self.print(&mut json, EXCERPT_BYTES) { "" } else { "…" };
        write!(formatter, "{}{ellipsis}", &json[..json.floor_char_boundary(EXCERPT_BYTES)])
    }
}
