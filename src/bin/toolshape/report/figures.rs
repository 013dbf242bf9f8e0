//! A report's figures, which `--json` prints as they are. Sizes are in tokens.

use serde::{Deserialize, Serialize};

use super::{compare::Comparison, spread::Summary};
use crate::show;

#[derive(Serialize)]
pub(super) struct Report {
    pub(super) tokenizer: String,
    pub(super) totals: Totals,
    /// The costliest first.
    pub(super) tools: Vec<ToolReport>,
    pub(super) comparison: Comparison,
    pub(super) dropped_calls: usize,
    pub(super) unreadable_lines: usize,
    #[serde(skip)]
    pub(super) gaps: Option<String>,
}

#[derive(Serialize)]
pub(super) struct Totals {
    pub(super) calls: usize,
    pub(super) errors: usize,
    pub(super) cut: usize,
    pub(super) reads: usize,
    pub(super) before: usize,
    pub(super) minified: usize,
    /// First pages as replayed, and reads as recorded.
    pub(super) spent: usize,
    /// With `read_result`'s.
    pub(super) definitions: Option<Definition>,
    pub(super) cost: Option<Money>,
}

#[derive(Serialize)]
pub(super) struct Money {
    pub(super) price: f64,
    pub(super) before: f64,
    pub(super) minified: f64,
    pub(super) spent: f64,
}

/// As the server lists it, and as the model gets it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Definition {
    pub(super) before: usize,
    pub(super) after: usize,
}

#[derive(Serialize)]
pub(super) struct ToolReport {
    pub(super) name: String,
    pub(super) calls: usize,
    pub(super) errors: usize,
    /// The calls that ended in a protocol error, a task or a request for input.
    pub(super) without_result: usize,
    pub(super) micros: Option<Summary>,
    pub(super) definition: Option<Definition>,
    pub(super) budget: usize,
    pub(super) before: Summary,
    pub(super) minified: usize,
    /// First pages.
    pub(super) after: Summary,
    /// The calls that take more than one page.
    pub(super) cut: usize,
    pub(super) reads: usize,
    pub(super) spent: usize,
    pub(super) fields: Vec<Field>,
    pub(super) comparison: Comparison,
    /// Values of `before` at even steps, to plot.
    #[serde(skip)]
    pub(super) sizes: Vec<usize>,
}

#[derive(Serialize)]
pub(super) struct Field {
    pub(super) path: String,
    /// Of the tool's minified JSON, from 0 to 1.
    pub(super) share: f64,
}

/// A table as both the terminal and the page show it. Its first column is text.
pub(super) struct Sheet {
    pub(super) title: &'static str,
    pub(super) header: &'static [&'static str],
    pub(super) rows: Vec<Vec<String>>,
}

impl Report {
    /// The tools whose results cost anything.
    pub(super) fn called(&self) -> impl Iterator<Item = &ToolReport> + Clone {
        self.tools.iter().filter(|tool| tool.before.total + tool.spent > 0)
    }

    pub(super) fn unit(&self) -> String {
        format!("{} tokens", self.tokenizer)
    }

    /// What the figures rest on, where that is not every call.
    pub(super) fn caveats(&self) -> Vec<String> {
        let is_sampled =
            self.tools.iter().any(|tool| tool.comparison.calls + tool.errors + tool.without_result < tool.calls);
        let (compared, calls) = (show::count(self.comparison.calls), show::counted(self.totals.calls, "call"));
        let sampled = is_sampled.then(|| format!("Fields and comparisons are estimated from {compared} of {calls}."));
        let without: usize = self.tools.iter().map(|tool| tool.without_result).sum();
        let without = (without > 0).then(|| {
            format!("{} ended in a protocol error, a task or a request for input.", show::counted(without, "call"))
        });
        self.gaps.clone().into_iter().chain(without).chain(sampled).collect()
    }

    pub(super) fn calls(&self) -> Sheet {
        let row = |tool: &ToolReport| {
            let time = |of: fn(Summary) -> usize| tool.micros.map(|micros| format!("{:.1}", of(micros) as f64 / 1e3));
            let definition = |of: fn(Definition) -> usize| tool.definition.map(of).map(show::count);
            let counts = [tool.calls, tool.errors, tool.cut, tool.reads].map(show::count);
            let known = [time(|time| time.median), time(|time| time.p95)]
                .into_iter()
                .chain([definition(|tokens| tokens.before), definition(|tokens| tokens.after)]);
            [show::name(&tool.name)]
                .into_iter()
                .chain(counts)
                .chain(known.map(|cell| cell.unwrap_or("-".into())))
                .collect()
        };
        let header = &[
            "tool",
            "calls",
            "errors",
            "cut",
            "pages\nread",
            "ms\nmedian",
            "ms\np95",
            "definition\nbefore",
            "definition\nafter",
        ];
        Sheet { title: "Calls", header, rows: self.tools.iter().map(row).collect() }
    }

    pub(super) fn sizes(&self) -> Sheet {
        let row = |tool: &ToolReport| {
            let (before, after) = (tool.before, tool.after);
            let sizes = [before.median, before.p95, before.max, after.median, after.p95, after.max, tool.spent];
            let changes = [before.total, tool.minified].map(|base| show::change(base, tool.spent));
            [show::name(&tool.name)].into_iter().chain(sizes.map(show::count)).chain(changes).collect()
        };
        let header = &[
            "tool",
            "before\nmedian",
            "before\np95",
            "before\nlargest",
            "after\nmedian",
            "after\np95",
            "after\nlargest",
            "spent\nin all",
            "against\noriginal",
            "against\nminified",
        ];
        let rows = self.called().filter(|tool| tool.calls > 0).map(row).collect();
        Sheet { title: "Tokens of a result, and of its first page", header, rows }
    }

    pub(super) fn comparisons(&self) -> [Sheet; 3] {
        let Comparison { formats, renderings, tokenizers, .. } = &self.comparison;
        let view = |view: &super::compare::View| {
            let changes = [self.totals.before, self.totals.minified].map(|base| show::change(base, view.tokens));
            [view.name.clone(), show::count(view.pages), show::count(view.tokens)].into_iter().chain(changes).collect()
        };
        let count = |count: &super::compare::Count| {
            let change = show::change(count.before, count.after);
            vec![count.name.clone(), show::count(count.before), show::count(count.after), change]
        };
        let header = &["", "pages", "tokens", "against\noriginal", "against\nminified"];
        [
            Sheet { title: "Formats, if every page is read", header, rows: formats.iter().map(view).collect() },
            Sheet { title: "Renderings, if every page is read", header, rows: renderings.iter().map(view).collect() },
            Sheet {
                title: "Tokenizers",
                header: &["", "before", "first\npages", "change"],
                rows: tokenizers.iter().map(count).collect(),
            },
        ]
    }
}

impl Money {
    /// The three amounts, with enough decimals to tell small ones apart.
    pub(super) fn spelled(&self) -> [String; 3] {
        let decimals = if self.spent < 1.0 { 4 } else { 2 };
        [self.before, self.minified, self.spent].map(|amount| format!("{amount:.decimals$}"))
    }
}
