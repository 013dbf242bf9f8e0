//! Builtins that take a regular expression. jaq's compile it anew for each value, and drop groups that did not match.

use std::{cell::RefCell, rc::Rc};

use jaq_core::{box_iter::then, native::bome};
use regex::{Captures, Match, Regex, RegexBuilder};

use super::{Builtin, Call, Exception, FILTER, VALUE, Values, builtin, with_filters};
use crate::view::jq::{
    meter::{self, Allocation},
    value::{Buffer, Error, Result, Str, Value},
};

const LONGEST_PATTERN: usize = 8 << 10;
const DEEPEST_PATTERN: u32 = 50;
const MOST_PATTERNS_KEPT: usize = 16;

/// A pattern is compiled within each of these sizes in turn, and pays for those that it tried.
const COMPILED_BYTES: [usize; 4] = [8 << 10, 64 << 10, 512 << 10, 4 << 20];
const STEPS_PER_PATTERN_BYTE: usize = 16;

/// A search pays as one pass over the text, and as one more for each this many positions of its pattern.
const POSITIONS_PER_PASS: usize = 16;

/// A search of a shorter text, times its passes, cannot be slow, so it is spared the clock.
const LEAST_TIMED_BYTES: usize = 512;

const STEPS_PER_MATCH: usize = 4;

pub(super) fn all() -> Vec<Builtin> {
    vec![
        builtin("test", 2, |call| bome(Search::new(call).map(|search| search.is_match().into()))),
        builtin("_matches", 2, |call| bome(Search::new(call).map(|search| search.match_objects()))),
        builtin("_captures", 2, |call| {
            bome(Search::new(call).map(|search| search.matches().map(|found| search.named_groups(&found)).collect()))
        }),
        builtin("_scan", 2, |call| bome(Search::new(call).map(|search| search.scan()))),
        builtin("_split", 2, |call| bome(Search::new(call).map(|search| search.split()))),
        with_filters("_sub", &[VALUE, VALUE, FILTER], substitute),
    ]
}

/// The patterns that a run compiled last.
#[derive(Default)]
pub(in crate::view::jq) struct Patterns(RefCell<Vec<Rc<Pattern>>>);

struct Pattern {
    regex: Regex,
    flags: String,
    /// What a search costs, in passes over the text.
    passes: usize,
    _allocation: Allocation,
}

impl Patterns {
    fn get(&self, source: &str, flags: &str) -> Result<Rc<Pattern>> {
        let mut kept = self.0.borrow_mut();
        if let Some(pattern) = kept.iter().find(|pattern| pattern.regex.as_str() == source && pattern.flags == flags) {
            return Ok(Rc::clone(pattern));
        }
        if kept.len() == MOST_PATTERNS_KEPT {
            kept.remove(0);
        }
        let pattern = Rc::new(Pattern::compile(source, flags)?);
        kept.push(Rc::clone(&pattern));
        Ok(pattern)
    }
}

impl Pattern {
    fn compile(source: &str, flags: &str) -> Result<Self> {
        if !flags.chars().all(|flag| "gixnpsl".contains(flag)) {
            return Err(Value::from(flags).error("is not a valid set of regex flags; they are g, i, x, n, p, s and l"));
        }
        let invalid = |reason: &str| Error::str(format_args!("{} is not a valid regex: {reason}", Value::from(source)));
        let mut builder = RegexBuilder::new(source);
        meter::check_stack();
        builder.nest_limit(DEEPEST_PATTERN);
        builder.case_insensitive(flags.contains('i'));
        builder.ignore_whitespace(flags.contains('x'));
        builder.dot_matches_new_line(flags.contains('p'));
        for bytes in COMPILED_BYTES {
            // The automaton is built for both directions.
            let _allocation = Allocation::new(2 * bytes);
            if source.len() > LONGEST_PATTERN || !meter::spend(source.len() * STEPS_PER_PATTERN_BYTE) {
                break;
            }
            match builder.size_limit(bytes).build() {
                Ok(regex) => {
                    let passes = 1 + positions(source) / POSITIONS_PER_PASS;
                    return Ok(Self { regex, flags: flags.to_owned(), passes, _allocation });
                }
                Err(regex::Error::CompiledTooBig(_)) => {}
                Err(error) => return Err(invalid(error.to_string().rsplit("error: ").next().unwrap_or_default())),
            }
        }
        Err(invalid("it is too large"))
    }
}

/// About how many characters a pattern has once its counted repetitions are written out. That bounds the work that a
/// search does for each byte.
fn positions(source: &str) -> usize {
    let mut enclosing = Vec::new();
    let mut total = 0usize;
    let mut last_item = 0usize;
    let mut characters = source.chars();
    while let Some(character) = characters.next() {
        match character {
            '(' => enclosing.push(std::mem::take(&mut total)),
            ')' => {
                last_item = total;
                total = total.saturating_add(enclosing.pop().unwrap_or(0));
            }
            '{' => {
                let counts = characters.as_str().split('}').next().unwrap_or_default();
                let times = counts.split(',').filter_map(|count| count.trim().parse().ok()).max().unwrap_or(0);
                total = total.saturating_add(last_item.saturating_mul(times));
                last_item = last_item.saturating_mul(times.max(1));
            }
            // None of these starts an item, so a count after them repeats the last one.
            '0'..='9' | ',' | '}' | '*' | '+' | '?' | ' ' => {
                last_item = last_item.max(1);
                total = total.saturating_add(1);
            }
            _ => {
                if character == '\\' {
                    characters.next();
                }
                last_item = 1;
                total = total.saturating_add(1);
            }
        }
    }
    enclosing.into_iter().fold(total, usize::saturating_add)
}

fn whole_match<'t>(found: &Captures<'t>) -> Match<'t> {
    found.get(0).expect("group 0 is the whole match")
}

/// A pattern and the text to search, once the search is paid for.
struct Search {
    pattern: Rc<Pattern>,
    text: Str,
}

impl Search {
    fn new((mut context, input): Call<'_>) -> Result<Self> {
        let flags = context.pop_var();
        let flags = if matches!(flags, Value::Null) { "" } else { flags.string()?.read() };
        let source = context.pop_var();
        let Value::String(text) = input else { return Err(input.error("cannot be matched, as it is not a string")) };
        let pattern = context.data().patterns().get(source.string()?.read(), flags)?;
        let is_paid = meter::spend_on_bytes(text.as_str().len().saturating_mul(pattern.passes));
        Ok(Self { pattern, text: if is_paid { text } else { "".into() } })
    }

    fn is_match(&self) -> bool {
        if self.pattern.flags.contains('n') {
            return self.matches().next().is_some();
        }
        self.timed(|| self.pattern.regex.is_match(self.text.as_str()))
    }

    fn timed<T>(&self, search: impl FnOnce() -> T) -> T {
        let is_short = self.text.as_str().len().saturating_mul(self.pattern.passes) < LEAST_TIMED_BYTES;
        if is_short { search() } else { meter::time_search(search) }
    }

    fn matches(&self) -> impl Iterator<Item = Captures<'_>> {
        let Pattern { regex, flags, .. } = &*self.pattern;
        let skips_empty = flags.contains('n');
        let most = if flags.contains('g') { usize::MAX } else { 1 };
        let mut all = regex.captures_iter(self.text.as_str());
        std::iter::from_fn(move || self.timed(|| all.next()))
            .take_while(|found| meter::spend(STEPS_PER_MATCH + found.len()))
            .filter(move |found| !(skips_empty && whole_match(found).is_empty()))
            .take(most)
    }

    fn text_of(&self, group: Option<Match<'_>>) -> Value {
        group.map(|group| self.text.share(group.as_str()).into()).unwrap_or_default()
    }

    fn named_groups(&self, found: &Captures<'_>) -> Value {
        let groups = self.pattern.regex.capture_names().zip(found.iter());
        groups.filter_map(|(name, group)| Some((Str::from(name?), self.text_of(group)))).collect()
    }

    /// What `match` yields. Offsets and lengths count characters.
    fn match_objects(&self) -> Value {
        let text = self.text.as_str();
        let names = ["offset", "length", "string", "captures"].map(Str::from);
        let group_names = ["offset", "length", "string", "name"].map(Str::from);
        let mut counted_bytes = 0;
        let mut counted_characters = 0;
        let objects = self.matches().map(|found| {
            let whole = whole_match(&found);
            counted_characters += text[counted_bytes..whole.start()].chars().count();
            counted_bytes = whole.start();
            let object = |names: &[Str; 4], group: Option<Match<'_>>, last: Value| -> Value {
                meter::spend_on_bytes(whole.len());
                let offset = |group: Match<'_>| counted_characters + text[whole.start()..group.start()].chars().count();
                let offset = group.map_or(Value::from(-1isize), |group| offset(group).into());
                let length = group.map_or(0, |group| group.as_str().chars().count());
                names.iter().cloned().zip([offset, length.into(), self.text_of(group), last]).collect()
            };
            let groups = self.pattern.regex.capture_names().zip(found.iter()).skip(1);
            let groups =
                groups.map(|(name, group)| object(&group_names, group, name.map(Value::from).unwrap_or_default()));
            object(&names, Some(whole), groups.collect())
        });
        objects.collect()
    }

    fn scan(&self) -> Value {
        let strings = |found: Captures<'_>| match found.len() {
            1 => self.text_of(found.get(0)),
            _ => found.iter().skip(1).map(|group| self.text_of(group)).collect(),
        };
        self.matches().map(strings).collect()
    }

    fn split(&self) -> Value {
        let text = self.text.as_str();
        let separators = self.matches().map(|found| whole_match(&found).range());
        let mut start = 0;
        let parts = separators.chain(std::iter::once(text.len()..text.len())).map(|separator| {
            Value::from(self.text.share(&text[std::mem::replace(&mut start, separator.end)..separator.start]))
        });
        parts.collect()
    }
}

/// `sub`. If the replacement has several outputs, the nth result takes the nth of them at every match.
fn substitute((mut context, input): Call<'_>) -> Values<'_> {
    let (filter, filter_context) = context.pop_fun();
    let results = Search::new((context, input)).map_err(Exception::from).and_then(|search| {
        let text = search.text.as_str();
        let mut results: Vec<Buffer> = Vec::new();
        let mut copied = 0;
        for found in search.matches() {
            let whole = whole_match(&found);
            for (position, replacement) in filter.run((filter_context.clone(), search.named_groups(&found))).enumerate()
            {
                if position == results.len() {
                    results.push(String::new().into());
                }
                results[position].push(&text[copied..whole.start()]);
                match replacement? {
                    Value::Null => {}
                    replacement => results[position].push(replacement.string()?.as_str()),
                }
            }
            copied = whole.end();
        }
        if results.is_empty() {
            return Ok(vec![Value::from(search.text.clone())]);
        }
        results.iter_mut().for_each(|result| result.push(&text[copied..]));
        Ok(results.into_iter().map(|result| result.with_origin(search.text.origin()).into()).collect())
    });
    then(results, |results| Box::new(results.into_iter().map(Ok)))
}
