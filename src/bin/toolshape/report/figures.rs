//! A report's figures, which `--json` prints as they are. Sizes are in tokens.

use serde::{Deserialize, Serialize};

use super::{
    compare::{Alternative, Comparison, Count},
    spread::Summary,
};
use crate::{
    replay::Habits,
    show::{self, Table},
};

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
    #[serde(skip)]
    pub(super) are_fields_sampled: bool,
}

#[derive(Serialize)]
pub(super) struct Totals {
    pub(super) calls: usize,
    pub(super) errors: usize,
    pub(super) cut: usize,
    pub(super) overviews: usize,
    pub(super) reads: usize,
    pub(super) further_calls: usize,
    pub(super) assumed: usize,
    pub(super) media: usize,
    pub(super) before: usize,
    pub(super) minified: usize,
    pub(super) first_pages: usize,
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
    /// The images, sounds and links, which pass unchanged and are not counted.
    pub(super) media: usize,
    pub(super) micros: Option<Summary>,
    pub(super) definition: Option<Definition>,
    pub(super) budget: usize,
    pub(super) before: Summary,
    pub(super) minified: usize,
    /// First pages.
    pub(super) after: Summary,
    /// The calls that take more than one page.
    pub(super) cut: usize,
    pub(super) overviews: usize,
    /// The calls of `read_result` in the recording, and what they did.
    pub(super) reads: usize,
    pub(super) recorded: Habits,
    /// The calls of `read_result` in the replay.
    pub(super) further_calls: usize,
    /// The cut results of which the recording does not tell what the model would do.
    pub(super) assumed: usize,
    /// First pages and further calls.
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

impl Report {
    /// The tools whose results cost anything.
    pub(super) fn costly(&self) -> impl Iterator<Item = &ToolReport> + Clone {
        self.tools.iter().filter(|tool| tool.before.total + tool.spent > 0)
    }

    pub(super) fn unit(&self) -> String {
        format!("{} tokens", self.tokenizer)
    }

    /// What the figures leave out or rest on.
    pub(super) fn caveats(&self) -> Vec<String> {
        let unused = || self.tools.iter().filter(|tool| tool.calls == 0);
        let unused_tokens = unused().filter_map(|tool| tool.definition).map(|tokens| tokens.after).sum();
        let without_result = self.tools.iter().map(|tool| tool.without_result).sum();
        let sentence = |number, noun, sentence: &dyn Fn(String) -> String| {
            (number > 0).then(|| sentence(show::counted(number, noun)))
        };
        let caveats = [
            sentence(unused().count(), "tool", &|tools| {
                format!("Never called: {tools}, with {} tokens of definitions.", show::count(unused_tokens))
            }),
            sentence(self.totals.assumed, "cut result", &|results| {
                format!("The recording does not show how the model reads {results}, so that is estimated.")
            }),
            sentence(self.totals.media, "block", &|blocks| {
                format!("Not counted: {blocks} of images, sounds or links.")
            }),
            sentence(without_result, "call", &|calls| {
                format!("{calls} ended in a protocol error, a task or a request for input.")
            }),
            self.are_fields_sampled.then(|| "Fields are estimated from a sample of the calls.".to_owned()),
            self.gaps.clone(),
        ];
        caveats.into_iter().flatten().collect()
    }

    pub(super) fn calls(&self) -> Table {
        let row = |tool: &ToolReport| {
            let time = |of: fn(Summary) -> usize| tool.micros.map(|micros| format!("{:.1}", of(micros) as f64 / 1e3));
            let definition = |of: fn(Definition) -> usize| tool.definition.map(of).map(show::count);
            let counts = [tool.calls, tool.errors, tool.cut, tool.overviews, tool.further_calls].map(show::count);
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
            "overviews",
            "further\ncalls",
            "ms\nmedian",
            "ms\np95",
            "definition\nbefore",
            "definition\nafter",
        ];
        Table { title: "Calls", header, rows: self.tools.iter().filter(|tool| tool.calls > 0).map(row).collect() }
    }

    /// What the model did in the recording, which the replay repeats.
    pub(super) fn habits(&self) -> Table {
        let row = |tool: &ToolReport| {
            let Habits { queried, read_to_end, read_in_part, left, .. } = tool.recorded;
            let counts = [queried, read_to_end, read_in_part, left];
            (counts != [0; 4]).then(|| [show::name(&tool.name)].into_iter().chain(counts.map(show::count)).collect())
        };
        let header = &["tool", "queried", "read to\nthe end", "read\nin part", "left at the\nfirst page"];
        Table {
            title: "Results that were cut in the recording",
            header,
            rows: self.tools.iter().filter_map(row).collect(),
        }
    }

    pub(super) fn sizes(&self) -> Table {
        let row = |tool: &ToolReport| {
            let ToolReport { before, after, .. } = tool;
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
        let rows = self.costly().map(row).collect();
        Table { title: "Tokens of a result, and of its first page", header, rows }
    }

    pub(super) fn comparisons(&self) -> [Table; 3] {
        let Comparison { formats, renderings, tokenizers, .. } = &self.comparison;
        let view = |view: &Alternative| {
            let changes = [self.totals.before, self.totals.minified].map(|base| show::change(base, view.tokens));
            [view.name.clone(), show::count(view.pages), show::count(view.tokens)].into_iter().chain(changes).collect()
        };
        let count = |count: &Count| {
            let change = show::change(count.before, count.after);
            vec![count.name.clone(), show::count(count.before), show::count(count.after), change]
        };
        let header = &["", "pages", "tokens", "against\noriginal", "against\nminified"];
        [
            Table { title: "Spent in each format", header, rows: formats.iter().map(view).collect() },
            Table { title: "Spent in each rendering", header, rows: renderings.iter().map(view).collect() },
            Table {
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
