//! The formats that start with `@`.

use base64::{
    Engine,
    engine::general_purpose::{STANDARD, STANDARD_NO_PAD},
};
use jaq_core::{ValT, native::bome};

use super::{Builtin, builtin};
use crate::view::jq::{
    meter,
    value::{Buffer, Result, Str, Value},
};

/// How a format writes a string: the quote around it, and what stands for each character that is special.
struct Quoting {
    quote: &'static str,
    escapes: &'static [(char, &'static str)],
}

const CSV: Quoting = Quoting { quote: "\"", escapes: &[('"', "\"\"")] };
const TSV: Quoting = Quoting { quote: "", escapes: &[('\\', r"\\"), ('\t', r"\t"), ('\n', r"\n"), ('\r', r"\r")] };
const SHELL: Quoting = Quoting { quote: "'", escapes: &[('\'', r"'\''")] };
const HTML: Quoting =
    Quoting { quote: "", escapes: &[('<', "&lt;"), ('>', "&gt;"), ('&', "&amp;"), ('\'', "&apos;"), ('"', "&quot;")] };

/// Looking at a byte on its own costs about as much as copying this many.
const SCAN_COST: usize = 4;

pub(super) fn all() -> Vec<Builtin> {
    vec![
        builtin("@csv", 0, |(_, input)| bome(CSV.row(&input, ",", ""))),
        builtin("@tsv", 0, |(_, input)| bome(TSV.row(&input, "\t", ""))),
        builtin("_shell_words", 0, |(_, input)| bome(SHELL.row(&input, " ", "null"))),
        builtin("@html", 0, |(_, input)| bome(HTML.row(&Value::from_iter([input.into_string()]), "", ""))),
        builtin("@uri", 0, |(_, input)| bome(text_of(input).map(|text| percent_encoded(text.as_str())))),
        builtin("@base64", 0, |(_, input)| bome(text_of(input).map(|text| STANDARD.encode(text.read()).into()))),
        builtin("@base64d", 0, |(_, input)| bome(base64_decoded(&input))),
    ]
}

fn text_of(input: Value) -> Result<Str> {
    input.into_string().into_key()
}

impl Quoting {
    fn row(&self, cells: &Value, separator: &str, null: &str) -> Result {
        let mut row = Buffer::default();
        for (position, cell) in cells.array()?.iter().enumerate() {
            row.push(if position > 0 { separator } else { "" });
            match cell {
                Value::Null => row.push(null),
                Value::String(text) => self.push(&mut row, text.as_str()),
                Value::Array(_) | Value::Object(_) => return Err(cell.error("is not valid in a row; only scalars are")),
                scalar => row.push(text_of(scalar)?.as_str()),
            }
        }
        Ok(row.into())
    }

    fn push(&self, out: &mut Buffer, text: &str) {
        let escape = |character| self.escapes.iter().find(|(special, _)| *special == character);
        out.push(self.quote);
        let mut copied = 0;
        if meter::spend_on_bytes(text.len() * SCAN_COST) {
            for (offset, character) in text.char_indices() {
                if let Some((_, replacement)) = escape(character) {
                    out.push(&text[copied..offset]);
                    out.push(replacement);
                    copied = offset + character.len_utf8();
                }
            }
        }
        out.push(&text[copied..]);
        out.push(self.quote);
    }
}

fn percent_encoded(text: &str) -> Value {
    let mut encoded = Buffer::default();
    for byte in text.bytes().take_while(|_| meter::spend(1)) {
        if byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) {
            encoded.push(char::from(byte).encode_utf8(&mut [0; 4]));
        } else {
            encoded.push(&format!("%{byte:02X}"));
        }
    }
    encoded.into()
}

/// Padding is optional. So are line breaks, with which some services send files.
fn base64_decoded(input: &Value) -> Result {
    let text = input.string()?.read();
    let digits: String = text.trim_end().trim_end_matches('=').lines().collect();
    let bytes = STANDARD_NO_PAD.decode(digits).map_err(|_| input.error("is not valid base64 data"))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned().into())
}
