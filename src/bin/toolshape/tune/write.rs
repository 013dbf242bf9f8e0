//! Writes the advice into the user's configuration, whose other settings and comments stay.

use anyhow::Context;
use toml_edit::{Array, Decor, DocumentMut, Item, Table, Value};
use toolshape::Config;

use super::search::{Advice, Goal, Trial, Tuning};
use crate::show::{self, change, count, counted, share};

/// Our comments start so, and the next tuning replaces them.
const NOTE: &str = "#>";
const OFFER: &str = "# concise.hide = ";

pub(super) fn configuration(
    given: &str,
    default_budget: Option<usize>,
    config: &Config,
    goal: Goal,
    tuning: &Tuning,
) -> anyhow::Result<String> {
    let mut document: DocumentMut = without_notes(given.trim_start_matches('\u{feff}')).parse()?;
    if let Some(tokens) = default_budget {
        table(&mut document, "defaults")?["max_tokens"] = number(tokens).into();
    }
    for (tool, advice) in &tuning.tools {
        let (notes, offer) = (notes(advice, config, tool, goal), offer(advice));
        if notes.is_empty() && offer.is_empty() {
            continue;
        }
        let tools = table(&mut document, "tools")?;
        tools.set_implicit(true);
        let entry = table(tools, &globset::escape(tool))?;
        entry.set_implicit(false);
        append(entry.decor_mut(), &notes);
        if let Some(tokens) = advice.budget {
            let decor = entry.get("max_tokens").and_then(Item::as_value).map(|old| old.decor().clone());
            let mut budget = number(tokens);
            *budget.decor_mut() = decor.unwrap_or_default();
            entry["max_tokens"] = budget.into();
        }
        match entry.get_mut("max_tokens").and_then(Item::as_value_mut) {
            Some(budget) => append(budget.decor_mut(), &offer),
            None => append(entry.decor_mut(), &offer),
        }
    }
    let (heading, body) = (heading(config, goal, tuning), document.to_string());
    Ok(format!("{}\n\n{}", heading.trim_start(), body.trim_start()).trim_end().to_owned() + "\n")
}

/// The table under `key`, with a header of its own, so that it can have comments.
fn table<'a>(parent: &'a mut Table, key: &str) -> anyhow::Result<&'a mut Table> {
    let item = parent.entry(key).or_insert_with(toml_edit::table);
    *item = std::mem::take(item).into_table().map_or_else(|item| item, Item::Table);
    let table = item.as_table_mut().with_context(|| format!("`{key}` is not a table"))?;
    table.set_dotted(false);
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
    let is_own = |line: &&str| {
        let is_ours = line.starts_with(NOTE) || after_note && line.starts_with(OFFER);
        after_note = line.starts_with(NOTE);
        !is_ours
    };
    let rest: String = toml.split_inclusive('\n').filter(is_own).collect();
    // A line that only looks like ours may stand inside a string.
    if rest.parse::<toml::Table>().ok() == toml.parse().ok() { rest } else { toml.to_owned() }
}

/// Each line as a comment, after a line end.
fn comments(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().map(|line| format!("\n{NOTE} {line}")).collect()
}

fn heading(config: &Config, goal: Goal, tuning: &Tuning) -> String {
    let sum = |of: fn(&Advice) -> Trial| {
        tuning.tools.values().map(of).fold(Trial::default(), |sum, trial| Trial {
            calls: sum.calls + trial.calls,
            uncut: sum.uncut + trial.uncut,
            first_pages: sum.first_pages + trial.first_pages,
            all_pages: sum.all_pages + trial.all_pages,
        })
    };
    let (now, tuned) = (sum(|advice| advice.now), sum(|advice| advice.tuned));
    let changed = tuning.tools.values().filter(|advice| advice.budget.is_some()).count();
    let (calls, tokenizer) = (counted(now.calls, "call"), config.active_tokenizer());
    let lines = [
        format!(
            "Tuned on {calls}, in {} tokens, so that {}% of each tool's take one page.",
            tokenizer.name(),
            goal.percent
        ),
        format!("New budgets for {changed} of {}. The effect on all calls:", counted(tuning.tools.len(), "tool")),
    ];
    comments(lines.into_iter().chain(effect(now, tuned)).chain(tuning.gaps.clone()))
}

fn effect(old: Trial, new: Trial) -> [String; 3] {
    let tokens = |old, new| format!("{} -> {} tokens ({})", count(old), count(new), change(old, new));
    let (uncut, calls) = (|trial: Trial| share(trial.uncut, trial.calls), counted(new.calls, "call"));
    [
        format!("  on one page: {} -> {} of {calls}", uncut(old), uncut(new)),
        format!("  first pages: {}", tokens(old.first_pages, new.first_pages)),
        format!("  every page:  {}", tokens(old.all_pages, new.all_pages)),
    ]
}

fn notes(advice: &Advice, config: &Config, tool: &str, goal: Goal) -> String {
    let mut lines = Vec::new();
    if let Some(budget) = advice.budget {
        lines.push(format!("A budget of {} instead of {}:", count(budget), count(config.max_tokens_of(tool))));
        lines.extend(effect(advice.now, advice.tuned));
    }
    if !goal.is_met(advice.tuned) {
        let (uncut, bytes) = (share(advice.tuned.uncut, advice.tuned.calls), count(config.max_bytes_of(tool)));
        lines.push(format!("Short of the goal: within the ceiling and {bytes} bytes, {uncut} of calls take one page."));
    }
    comments(lines)
}

fn offer(advice: &Advice) -> String {
    let Some((fields, trial)) = &advice.hiding else { return String::new() };
    let shares =
        fields.iter().map(|field| format!("  {:>3.0}% {}", 100.0 * field.share, show::printable(&field.path, 100)));
    let verdict = if trial.all_pages < advice.tuned.all_pages {
        "If the model can do without them, uncomment this rule, in place of any that the tool has:"
    } else {
        "This rule would replace the present concise view, which saves more, so add to it before you use it:"
    };
    let lines = ["The costliest fields:".to_owned()].into_iter().chain(shares).chain([verdict.to_owned()]);
    let lines = lines.chain(effect(advice.tuned, *trial));
    format!("{}\n{OFFER}{}", comments(lines), Array::from_iter(fields.iter().map(|field| &field.path)))
}
