//! Knows a page again in a call's arguments, though it has been edited, reordered or respelled.
//!
//! Text is reduced to *phrases*: digests of up to three words in a row, which never reach across a line end or JSON's
//! punctuation. A fingerprint has a sample of the page's phrases, and a sample of those that the page left out. Arguments
//! that have the first and lack the second hold the page in place of the whole.

use std::{collections::HashSet, ops::ControlFlow};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    call::{Arguments, each_string},
    json::spelled_chars,
};

/// A sample is taken from this many windows of so many bytes, so its cost does not grow with the text.
const WINDOWS: usize = 8;
const WINDOW_BYTES: usize = 160;
const PHRASES_A_WINDOW: usize = 5;

/// Fewer phrases than this could be anyone's.
const FEWEST_PHRASES: usize = 3;

/// Arguments hold a sample if they have this share of it. The rest allows for edits.
const HELD_SHARE: f64 = 0.8;

/// Arguments that are smaller than this share of a page are an excerpt of it.
const EXCERPT_SHARE: f64 = 0.5;

/// An edit may make a page this much larger.
const EDITED_GROWTH: f64 = 1.25;

/// Arguments of this share of the whole's size have lost too little to tell from an edit.
const WHOLE_SHARE: f64 = 0.97;

/// A text, and whether it is spelled as JSON.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub(super) text: &'a str,
    pub(super) is_json: bool,
}

/// What is kept of a page that shows only some of a text or document.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    shown: Vec<u32>,
    left_out: Vec<u32>,
    is_json: bool,
    page_bytes: usize,
    whole_bytes: usize,
}

impl Fingerprint {
    /// Smaller pages and arguments say too little to be told apart.
    pub(crate) const SMALLEST_BYTES: usize = 200;

    /// `left_out` is text that the whole has, and that the page lacks at least in part.
    pub(super) fn new(page: Source<'_>, left_out: Source<'_>, whole_bytes: usize) -> Option<Self> {
        let shown = (page.text.len() >= Self::SMALLEST_BYTES).then(|| sample(page))?;
        let mut left_out = sample(left_out);
        left_out.retain(|phrase| !shown.contains(phrase));
        // Arguments are measured as they read, and a character that is spelled in six bytes reads as three at most.
        let escapes = if page.is_json { memchr::memmem::find_iter(page.text.as_bytes(), r"\u").count() } else { 0 };
        let page_bytes = page.text.len() - escapes.min(page.text.len() / 6) * 3;
        let whole_bytes = (whole_bytes as f64 * page_bytes as f64 / page.text.len() as f64) as usize;
        (shown.len() >= FEWEST_PHRASES).then_some(Self {
            shown,
            left_out,
            is_json: page.is_json,
            page_bytes,
            whole_bytes,
        })
    }

    /// Whether `sent` holds this page, and not the whole that it came from.
    pub(crate) fn stands_in_for_whole(&self, sent: &Sent) -> bool {
        let bytes = if self.is_json { sent.bytes - sent.indentation } else { sent.bytes } as f64;
        let page_bytes = self.page_bytes as f64;
        let whole_bytes = self.whole_bytes as f64;
        if bytes < page_bytes * EXCERPT_SHARE || bytes >= whole_bytes * WHOLE_SHARE || !sent.holds(&self.shown) {
            return false;
        }
        // In a text that repeats itself, only the size tells a page from the whole.
        let has_size_of_page = bytes < (page_bytes * EDITED_GROWTH).min(page_bytes.midpoint(whole_bytes));
        has_size_of_page || !sent.holds(&self.left_out)
    }
}

/// The phrases and the size of a call's arguments.
pub(crate) struct Sent {
    phrases: HashSet<u32, foldhash::fast::RandomState>,
    bytes: usize,
    /// How many of the bytes only indent JSON that is sent as a string.
    indentation: usize,
}

impl Sent {
    pub(crate) fn new(arguments: &Value) -> Self {
        let mut phrases = HashSet::default();
        let mut add = |source: Source<'_>| {
            each_phrase(source, |phrase| {
                phrases.insert(phrase);
                ControlFlow::Continue(())
            });
        };
        add(Source { text: &arguments.to_string(), is_json: true });
        let mut indentation = 0;
        each_string(arguments, &mut |text| {
            // A document may be sent as a string, and indented where the page was not.
            if text.trim_start().starts_with(['{', '[']) && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
            {
                add(Source { text, is_json: true });
                indentation += text.lines().map(|line| line.len() - line.trim_start().len()).sum::<usize>();
            }
        });
        Self { phrases, bytes: Arguments::Parsed(arguments).bytes(), indentation }
    }

    fn holds(&self, sample: &[u32]) -> bool {
        let held = sample.iter().filter(|phrase| self.phrases.contains(phrase)).count();
        held as f64 >= sample.len() as f64 * HELD_SHARE
    }
}

/// Distinct phrases from all over the text.
fn sample(source: Source<'_>) -> Vec<u32> {
    // A window may start inside a word or an escape, which spoils its first phrases. Its last may be cut short.
    const SPOILED_AT_START: usize = 3;
    let text = source.text;
    let mut sample = Vec::with_capacity(WINDOWS * PHRASES_A_WINDOW);
    for window in 0..WINDOWS {
        let start = text.floor_char_boundary(text.len().saturating_sub(WINDOW_BYTES) * window / (WINDOWS - 1));
        let text = &text[start..text.floor_char_boundary(start + WINDOW_BYTES)];
        let full = sample.len() + PHRASES_A_WINDOW;
        let mut passed = 0;
        let mut previous = None;
        // Each phrase is taken only when the next shows that it is not the last.
        each_phrase(Source { text, ..source }, |next| {
            passed += 1;
            let phrase = previous.replace(next).filter(|_| passed > SPOILED_AT_START + 1);
            sample.extend(phrase.filter(|phrase| !sample.contains(phrase)));
            if sample.len() < full { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
    }
    sample
}

fn each_phrase(source: Source<'_>, visit: impl FnMut(u32) -> ControlFlow<()>) {
    if source.is_json {
        phrases_of(spelled_chars(source.text).map(|(_, character)| character), visit);
    } else {
        phrases_of(source.text.chars(), visit);
    }
}

/// The digests are FNV-1a, which is the same in every process.
fn phrases_of(characters: impl Iterator<Item = char>, mut visit: impl FnMut(u32) -> ControlFlow<()>) {
    const EMPTY: u32 = 0x811c_9dc5;
    let mix = |digest: u32, more: u32| (digest ^ more).wrapping_mul(0x0100_0193);
    let mut words = [EMPTY; 3];
    for character in characters.chain(['\n']) {
        if character.is_alphanumeric() {
            words[0] = mix(words[0], character.into());
            // Scripts without spaces have a word in each character.
            if character.len_utf8() <= 2 {
                continue;
            }
        }
        if words[0] != EMPTY {
            if visit(words.into_iter().fold(EMPTY, mix)).is_break() {
                return;
            }
            words = [EMPTY, words[0], words[1]];
        }
        if matches!(character, '\n' | '"' | ',' | ':' | '{' | '}' | '[' | ']' | '|' | '<' | '>') {
            words = [EMPTY; 3];
        }
    }
}
