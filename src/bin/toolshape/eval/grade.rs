//! Whether a response is the expected answer. How it is written does not matter, and what it says does.

use std::fmt;

use regex::Regex;

use crate::lazy_regex::regex;

pub(super) enum Expected {
    /// A text, a number or a list of them.
    Same {
        answer: String,
        is_ordered: bool,
    },
    Near {
        written: String,
        number: f64,
        tolerance: Tolerance,
    },
    Pattern {
        written: String,
        whole: Regex,
    },
    /// A model compares the response with this.
    Judged(String),
}

#[derive(Clone, Copy)]
pub(super) enum Tolerance {
    Absolute(f64),
    Percent(f64),
}

/// A decimal number, exactly: ids have more digits than a float.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Number {
    is_negative: bool,
    /// Without zeros at either end, so empty for zero.
    digits: String,
    exponent: i64,
}

/// An answer, or one item of a list, without its spelling.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Meaning {
    Number(Number),
    Text(String),
}

impl Expected {
    /// `None` if only a judge can tell.
    pub(super) fn accepts(&self, response: &str) -> Option<bool> {
        Some(match self {
            Self::Same { answer, is_ordered } => is_same(answer, response, *is_ordered),
            Self::Near { number, tolerance, .. } => {
                Number::parse(response).is_some_and(|given| tolerance.allows(*number, given.to_f64()))
            }
            Self::Pattern { whole, .. } => whole.is_match(response),
            Self::Judged(_) => return None,
        })
    }
}

impl fmt::Display for Expected {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Same { answer, .. } | Self::Judged(answer) => out.write_str(answer),
            Self::Near { written, tolerance: Tolerance::Absolute(amount), .. } => write!(out, "{written} ± {amount}"),
            Self::Near { written, tolerance: Tolerance::Percent(amount), .. } => write!(out, "{written} ± {amount}%"),
            Self::Pattern { written, .. } => write!(out, "/{written}/"),
        }
    }
}

impl Tolerance {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let amount = crate::show::amount(text).ok()?;
        Some(if text.ends_with('%') { Self::Percent(amount) } else { Self::Absolute(amount) })
    }

    fn allows(self, expected: f64, given: f64) -> bool {
        /// As floats, 0.4 and 0.3 are a little more than 0.1 apart.
        const ROUNDING: f64 = 1e-9;
        let allowed = match self {
            Self::Absolute(amount) => amount,
            Self::Percent(percent) => expected.abs() * percent / 100.0,
        };
        (given - expected).abs() <= allowed * (1.0 + ROUNDING)
    }
}

impl Number {
    /// Reads `1500`, `1,500.00`, `1 500`, `$1.5e3`, `#1500` or `**1500**.`
    pub(super) fn parse(text: &str) -> Option<Self> {
        let is_decoration = |character: char| character.is_whitespace() || "\"'`*()[]“”".contains(character);
        let text = text.trim_start_matches(is_decoration).trim_end_matches(|end| is_decoration(end) || end == '.');
        let found = regex!(
            r"(?x)^ (?<sign>[-−+])? [\p{Sc}\#]?\s? (?<later_sign>[-−])?
            (?<whole> [1-9][0-9]{0,2} (?:[,_'\p{Zs}][0-9]{3})+ | [0-9]* ) (?:\.(?<fraction>[0-9]+))?
            (?:[eE](?<exponent>[-+]?[0-9]{1,3}))? \s?[%\p{Sc}]? $"
        )
        .captures(text)?;
        let part = |name| found.name(name).map_or("", |part| part.as_str());
        let all: String = part("whole").chars().chain(part("fraction").chars()).filter(char::is_ascii_digit).collect();
        if all.is_empty() {
            return None;
        }
        let digits = all.trim_matches('0').to_owned();
        if digits.is_empty() {
            return Some(Self { is_negative: false, digits, exponent: 0 });
        }
        let last_zeros = all.len() - all.trim_end_matches('0').len();
        let exponent = part("exponent").parse().unwrap_or(0) + last_zeros as i64 - part("fraction").len() as i64;
        let is_negative = [part("sign"), part("later_sign")].iter().any(|sign| ["-", "−"].contains(sign));
        Some(Self { is_negative, digits, exponent })
    }

    pub(super) fn to_f64(&self) -> f64 {
        let sign = if self.is_negative { "-" } else { "" };
        format!("{sign}0{}e{}", self.digits, self.exponent).parse().expect("it is spelled as a float")
    }
}

fn is_same(answer: &str, response: &str, is_ordered: bool) -> bool {
    let list = |text: &str| {
        let mut items = items(text);
        if !is_ordered {
            items.sort();
        }
        items
    };
    if meaning(answer) == meaning(response) {
        return true;
    }
    // In a response, `100,200` may be one number or two.
    let expected = list(&without_thousands(answer));
    !expected.is_empty() && (expected == list(&without_thousands(response)) || expected == list(response))
}

fn items(list: &str) -> Vec<Meaning> {
    let list = regex!(r"(?m)^\s*(?:[-*•]|[0-9]+[.)])[ \t]+").replace_all(list, "");
    let items = regex!(r"(?i)[,;\n]|\s(?:and|&)\s").split(&list);
    items.filter(|item| !item.trim().is_empty()).map(meaning).collect()
}

fn without_thousands(text: &str) -> String {
    let grouped = regex!(r"\b[1-9][0-9]{0,2}(?:,[0-9]{3})+\b");
    grouped.replace_all(text, |number: &regex::Captures| number[0].replace(',', "")).into_owned()
}

fn meaning(text: &str) -> Meaning {
    if let Some(number) = Number::parse(text) {
        return Meaning::Number(number);
    }
    // Words and numbers, with the signs that tell `C++` from `C#`, `-5` from `5` and `<5` from `>5`.
    let pieces = regex!(r"(?:^|\s)-[0-9]+|[0-9]+|[\p{L}\p{M}\p{N}--0-9]+(?:\++|#\B)?|[<>≤≥≠]");
    let lower = without_thousands(text).to_lowercase();
    let mut plain = String::new();
    for piece in pieces.find_iter(&lower).map(|piece| piece.as_str().trim_start()) {
        // Between digits, a separator is part of the meaning: 1.2.3 is not 1.23.
        if plain.ends_with(|last: char| last.is_ascii_digit())
            && piece.starts_with(|first: char| first.is_ascii_digit())
        {
            plain.push('.');
        }
        plain.push_str(piece);
    }
    Meaning::Text(if plain.is_empty() { text.trim().to_owned() } else { plain })
}

/// What the last `<tag>` of a reply holds.
pub(super) fn tagged(reply: &str, tag: &str) -> Option<String> {
    let lower = reply.to_ascii_lowercase();
    let end = lower.rfind(&format!("</{tag}>"))?;
    let opening = format!("<{tag}>");
    let start = lower[..end].rfind(&opening)? + opening.len();
    Some(reply[start..end].trim().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spelling_is_forgiven() {
        for (answer, response) in [
            ("1,500", "1500"),
            ("1500", "$1 500.00"),
            ("1500", "**1.5e3**."),
            ("0.50", ".5"),
            ("0", "-0.0"),
            ("-5", "−$5"),
            ("42", "#42"),
            ("12.5%", "12.5"),
            ("Ada Lovelace", "\"ada  lovelace.\""),
            ("don't e-mail", "Dont email"),
            ("ÉCOLE", "école"),
            ("1,500 tickets", "1500 Tickets"),
            ("Ada, Grace, Linus", "linus, ada, and grace"),
            ("Ada; Grace", "- Grace\n- Ada"),
            ("7; 1,500", "[1500, 7]"),
            ("Ada; Grace", r#"["Grace", "Ada"]"#),
            ("🎨", "🎨"),
        ] {
            assert!(is_same(answer, response, false), "{answer} {response}");
        }
    }

    #[test]
    fn a_difference_in_meaning_is_not() {
        for (answer, response) in [
            ("1500", "1.500"),
            ("15", "1.5"),
            ("15", "1,5"),
            ("1,500", "500, 1"),
            ("5", "-5"),
            ("5 °C", "-5 °C"),
            ("1500", "not 1500"),
            ("12345678901234567890", "12345678901234567891"),
            ("1.2.3", "1.23"),
            ("v1.10", "v1.1"),
            ("2026-03-04", "2026-04-03"),
            ("C++", "C#"),
            ("C", "C++"),
            ("<5", ">5"),
            ("Ada, Grace", "Ada"),
            ("Ada, Grace", "Ada, Grace, Linus"),
            ("Ada beat Grace", "Grace beat Ada"),
            ("🎨", "🐛"),
            ("0", ""),
            (",", ""),
        ] {
            assert!(!is_same(answer, response, false), "{answer} {response}");
        }
    }

    #[test]
    fn the_last_tag_counts() {
        let reply = "<feedback>I put it in <response> tags.</feedback><Response>\n7\n</Response>";
        assert_eq!(tagged(reply, "response").as_deref(), Some("7"));
        assert_eq!(tagged("<response>7", "response"), None);
    }
}
