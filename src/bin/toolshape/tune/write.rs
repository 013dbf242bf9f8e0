//! Writes the advice into the user's configuration, whose other settings and comments stay.

use std::collections::BTreeMap;

use anyhow::Context;
use toml_edit::{Array, Decor, DocumentMut, Item, Table, Value};
use toolshape::{Config, Format};

use super::search::{Advice, Change, Goal};
use crate::{
    replay::{Habits, Spending},
    settings,
    show::{self, change, count, counted, share},
};

/// Our comments start so, and the next tuning replaces them.
const NOTE: &str = "#>";
const OFFER: &str = "# concise.hide = ";

pub(super) struct Tuning<'a> {
    pub(super) config: &'a Config,
    pub(super) goal: Goal,
    pub(super) advice: BTreeMap<String, Advice>,
    pub(super) gaps: Option<String>,
}

impl Tuning<'_> {
    pub(super) fn configuration(&self, given: &str, flags: &settings::Args) -> anyhow::Result<String> {
        let mut document: DocumentMut = without_notes(given).parse()?;
        let mut root = document.as_table_mut();
        if let Some(server) = &flags.server_name {
            root = parent_table(parent_table(root, "servers")?, server)?;
        }
        if let Some(tokens) = flags.max_tokens {
            set(table(root, "defaults")?, "max_tokens", number(tokens));
        }
        for (tool, advice) in &self.advice {
            let notes = self.notes(tool, advice);
            let offer = self.offer(advice);
            if notes.is_empty() && offer.is_empty() {
                continue;
            }
            let entry = table(parent_table(root, "tools")?, &globset::escape(tool))?;
            entry.set_implicit(false);
            append(entry.decor_mut(), &notes);
            if let Some(format) = advice.change.format {
                set(entry, "format", format.to_string().into());
            }
            if let Some(tokens) = advice.change.budget {
                set(entry, "max_tokens", number(tokens));
            }
            match entry.iter_mut().filter_map(|(_, item)| item.as_value_mut()).last() {
                Some(last) => append(last.decor_mut(), &offer),
                None => append(entry.decor_mut(), &offer),
            }
        }
        let body = document.to_string();
        Ok(format!("{}\n\n{}", self.heading().trim_start(), body.trim_start()).trim_end().to_owned() + "\n")
    }

    fn heading(&self) -> String {
        let mut now = Spending::default();
        let mut tuned = Spending::default();
        for advice in self.advice.values() {
            now += advice.now;
            tuned += advice.tuned;
        }
        let changed = self.advice.values().filter(|advice| advice.change != Change::default()).count();
        let lines = [
            format!(
                "Tuned on {}, in {} tokens, with each further call at {}.",
                counted(now.calls, "call"),
                self.config.active_tokenizer().name(),
                count(self.goal.call_price)
            ),
            format!("New settings for {changed} of {}. The effect on all calls:", counted(self.advice.len(), "tool")),
        ];
        comments(lines.into_iter().chain(self.effect(now, tuned)).chain(self.gaps.clone()))
    }

    fn effect(&self, old: Spending, new: Spending) -> [String; 5] {
        let tokens = |old, new| format!("{} -> {} tokens ({})", count(old), count(new), change(old, new));
        let uncut = |spending: Spending| share(spending.calls - spending.cut, spending.calls);
        [
            format!("  on one page:   {} -> {} of {}", uncut(old), uncut(new), counted(new.calls, "call")),
            format!("  first pages:   {}", tokens(old.first_pages, new.first_pages)),
            format!("  spent:         {}", tokens(old.tokens, new.tokens)),
            format!("  further calls: {} -> {}", count(old.further_calls), count(new.further_calls)),
            format!("  total cost:    {}", tokens(self.goal.cost(old), self.goal.cost(new))),
        ]
    }

    fn notes(&self, tool: &str, advice: &Advice) -> String {
        let mut lines = Vec::new();
        if advice.change != Change::default() {
            let present = count(self.config.max_tokens_of(tool));
            let budget =
                advice.change.budget.map(|budget| format!("a budget of {} instead of {present}", count(budget)));
            let format = advice.change.format.map(|format| format!("the {format} format"));
            lines.push(evidence(advice.habits));
            lines.push(format!("With {}:", Vec::from_iter(budget.into_iter().chain(format)).join(" and ")));
            lines.extend(self.effect(advice.now, advice.tuned));
        }
        if advice.change.format == Some(Format::Concise) {
            lines.push("It leaves fields out. `toolshape eval` tells whether the model misses them.".to_owned());
        }
        if self.goal.shortfall(advice.tuned) > 0 {
            let uncut = share(advice.tuned.calls - advice.tuned.cut, advice.tuned.calls);
            let bytes = count(self.config.max_bytes_of(tool));
            lines.push(format!(
                "Short of the goal: within the ceiling and {bytes} bytes, {uncut} of calls take one page."
            ));
        }
        comments(lines)
    }

    fn offer(&self, advice: &Advice) -> String {
        // A rule takes the place of the overview and the built-in concise view, which often save more.
        let saving =
            advice.hiding.as_ref().filter(|(_, spending)| self.goal.cost(*spending) < self.goal.cost(advice.tuned));
        let Some((fields, spending)) = saving else { return String::new() };
        let shares =
            fields.iter().map(|field| format!("  {:>3.0}% {}", 100.0 * field.share, show::printable(&field.path, 100)));
        let verdict = "If the model can do without them, uncomment this rule, in place of any that the tool has:";
        let lines = ["The costliest fields:".to_owned()].into_iter().chain(shares).chain([verdict.to_owned()]);
        let lines = lines.chain(self.effect(advice.tuned, *spending));
        format!("{}\n{OFFER}{}", comments(lines), Array::from_iter(fields.iter().map(|field| &field.path)))
    }
}

fn evidence(habits: Habits) -> String {
    let uses = [
        (habits.queried, "queried"),
        (habits.read_to_end, "read to the end"),
        (habits.read_in_part, "read in part"),
        (habits.left, "left at the first page"),
    ];
    let uses = uses.into_iter().filter(|(results, _)| *results > 0);
    let uses: Vec<_> = uses.map(|(results, how)| format!("{} {how}", count(results))).collect();
    if uses.is_empty() {
        "No result was cut in the recording, so it does not show whether the model would query or read on.".to_owned()
    } else {
        format!("Results that were cut in the recording: {}.", uses.join(", "))
    }
}

/// Sets a value, and keeps the comment beside the old one.
fn set(table: &mut Table, key: &str, mut value: Value) {
    if let Some(old) = table.get(key).and_then(Item::as_value) {
        *value.decor_mut() = old.decor().clone();
    }
    table[key] = value.into();
}

/// The table under `key`, with a header of its own, so that it can have comments.
fn table<'a>(parent: &'a mut Table, key: &str) -> anyhow::Result<&'a mut Table> {
    let item = parent.entry(key).or_insert_with(toml_edit::table);
    *item = std::mem::take(item).into_table().map_or_else(|item| item, Item::Table);
    let table = item.as_table_mut().with_context(|| format!("`{key}` is not a table"))?;
    table.set_dotted(false);
    Ok(table)
}

/// A table that gets a header only if it has values of its own.
fn parent_table<'a>(parent: &'a mut Table, key: &str) -> anyhow::Result<&'a mut Table> {
    let is_new = !parent.get(key).is_some_and(Item::is_table);
    let table = table(parent, key)?;
    table.set_implicit(is_new || table.is_implicit());
    Ok(table)
}

fn append(decor: &mut Decor, comments: &str) {
    let own = decor.suffix().and_then(|suffix| suffix.as_str()).unwrap_or_default();
    decor.set_suffix([own, comments].concat());
}

fn number(tokens: usize) -> Value {
    i64::try_from(tokens).unwrap_or(i64::MAX).into()
}

fn without_notes(toml: &str) -> String {
    let mut after_note = false;
    let is_users = |line: &&str| {
        let is_ours = line.starts_with(NOTE) || after_note && line.starts_with(OFFER);
        after_note = line.starts_with(NOTE);
        !is_ours
    };
    let rest: String = toml.split_inclusive('\n').filter(is_users).collect();
    // A line that only looks like ours may stand inside a string.
    if rest.parse::<toml::Table>().ok() == toml.parse().ok() { rest } else { toml.to_owned() }
}

/// Each line as a comment, after a line end.
fn comments(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().map(|line| format!("\n{NOTE} {line}")).collect()
}
