//! The regular expressions of `match` and `search` (RFC 9485).

use regex::{Regex, RegexBuilder};

use super::PATTERN_BYTES;

/// The weight of a character class, where a literal character has 1. Classes are what make a search keep many states.
const CLASS_WEIGHT: usize = 8;
/// A pattern of this weight takes one step for each byte of text.
const WEIGHT_A_STEP: usize = 128;

pub(super) struct Pattern {
    regex: Regex,
    weight: usize,
}

impl Pattern {
    pub(super) fn new(pattern: &str, whole: bool) -> Result<Self, String> {
        let (translated, weight) = translate(pattern)?;
        let anchored = if whole { format!(r"\A(?:{translated})\z") } else { translated };
        match RegexBuilder::new(&anchored).size_limit(PATTERN_BYTES).build() {
            Ok(regex) => Ok(Self { regex, weight }),
            Err(regex::Error::CompiledTooBig(_)) => Err("a pattern in it is too large. Use smaller counts".into()),
            // The last line has the cause, and those before it repeat the pattern.
            Err(error) => Err(invalid(error.to_string().rsplit("error: ").next().unwrap_or_default())),
        }
    }

    pub(super) fn is_match(&self, text: &str) -> bool {
        self.regex.is_match(text)
    }

    /// A search takes at worst the length of the text times the size of the pattern.
    pub(super) fn steps(&self, text: &str) -> usize {
        text.len().saturating_mul(self.weight) / WEIGHT_A_STEP
    }
}

fn invalid(cause: &str) -> String {
    format!(r"a pattern in it is invalid: {cause}. To match a character such as ( or [ itself, write \\ before it")
}

/// The pattern in the `regex` crate's syntax, and its weight with counted repeats written out.
fn translate(pattern: &str) -> Result<(String, usize), String> {
    let mut out = String::with_capacity(pattern.len());
    // The weight so far, that of the last atom, and the weight before each open group.
    let mut weight = 0_usize;
    let mut atom = 0_usize;
    let mut groups = Vec::new();
    let mut in_class = false;
    let mut rest = pattern;
    while let Some(first) = rest.chars().next() {
        let length = match rest.as_bytes() {
            [b'\\', b'p' | b'P', b'{', ..] => rest.find('}').map_or(rest.len(), |end| end + 1),
            [b'\\', _, ..] => rest.ceil_char_boundary(2),
            _ => first.len_utf8(),
        };
        let token;
        (token, rest) = rest.split_at(length);
        out.push_str(match first {
            '.' if !in_class => r"[^\r\n]",
            // Doubled, these are set operations for `regex`.
            '&' if in_class => r"\&",
            '~' if in_class => r"\~",
            _ => token,
        });
        if in_class {
            in_class = first != ']';
            continue;
        }
        in_class = first == '[';
        match first {
            '(' => groups.push(weight),
            ')' => atom = weight - groups.pop().ok_or_else(|| invalid("unopened group"))?,
            '{' => {
                let counts = rest.split('}').next().unwrap_or_default().split(',');
                let most = counts.filter_map(|count| count.trim().parse::<usize>().ok()).max().unwrap_or(1);
                let repeated = atom.saturating_mul(most.max(1));
                weight = weight.saturating_add(repeated - atom);
                atom = repeated;
                let counts;
                (counts, rest) = rest.split_at(rest.find(|next| !"0123456789,".contains(next)).unwrap_or(rest.len()));
                out.push_str(counts);
            }
            '}' | '*' | '+' | '?' => {}
            _ => {
                atom = if matches!(first, '.' | '[' | '\\') { CLASS_WEIGHT } else { 1 };
                weight = weight.saturating_add(atom);
            }
        }
    }
    Ok((out, weight))
}
