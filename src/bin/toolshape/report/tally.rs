//! Adds up a source's calls, one at a time.

use std::{cmp::Reverse, collections::BTreeMap};

use toolshape::{
    Block, Config, ShapeLayer, Tool,
    layer::Cost,
    measure::{FieldCosts, definition_tokens, minified},
};

use super::{
    compare::{self, Comparison},
    figures::{Definition, Field, Money, Report, ToolReport, Totals},
    spread::Spread,
};
use crate::replay::{Call, Habits, Replayer, Sampler, Source, Spending, offline};

/// So many of each tool's fields and sizes are kept for showing.
const FIELDS: usize = 20;
const SIZES: usize = 80;

struct Tally {
    alternatives: Vec<Config>,
    calls: usize,
    errors: usize,
    media: usize,
    spending: Spending,
    micros: Spread,
    before: Spread,
    after: Spread,
    minified: usize,
    sampler: Sampler,
    fields: FieldCosts,
    comparison: Comparison,
}

pub(super) fn report(source: &Source, price: Option<f64>) -> anyhow::Result<Report> {
    let config = &source.config;
    let replayer = Replayer::new()?;
    let mut tallies = BTreeMap::new();
    source.each_call("Replaying", |call| {
        let tally = tallies.entry(call.tool.clone()).or_insert_with(|| Tally::new(config, &call.tool));
        tally.add(&replayer, config, &call);
    })?;
    let listed = source.catalog.tools();
    for tool in &listed {
        tallies.entry(tool.name().to_owned()).or_insert_with(|| Tally::new(config, tool.name()));
    }
    let are_fields_sampled = tallies.values().any(|tally| tally.sampler.has_skipped());

    let layer = ShapeLayer::new(offline(config));
    let tokens = |tools: &[Tool]| tools.iter().map(|tool| definition_tokens(tool, &config.active_tokenizer())).sum();
    let definition = |tool: Tool| {
        let mut shown = layer.advertise([tool.clone()]);
        // The last is `read_result`, which only the total includes.
        shown.pop();
        Definition { before: tokens(&[tool]), after: tokens(&shown) }
    };
    let finish = |(name, tally): (String, Tally)| {
        tally.finish(config, source.catalog.get(&name).map(definition), source.habits(&name), name)
    };
    let mut tools: Vec<_> = tallies.into_iter().map(finish).collect();
    tools.sort_by_key(|tool| (Reverse(tool.before.total), Reverse(tool.calls)));

    let definitions = Definition { before: tokens(&listed), after: tokens(&layer.advertise(listed.clone())) };
    Ok(Report {
        tokenizer: config.active_tokenizer().name().to_owned(),
        totals: totals(&tools, (!listed.is_empty()).then_some(definitions), price),
        comparison: tools.iter().fold(Comparison::default(), |all, tool| all.plus(&tool.comparison)),
        tools,
        dropped_calls: source.gaps.dropped_calls,
        unreadable_lines: source.gaps.unreadable_lines,
        gaps: source.gaps.sentence(),
        are_fields_sampled,
    })
}

fn totals(tools: &[ToolReport], definitions: Option<Definition>, price: Option<f64>) -> Totals {
    let sum = |of: fn(&ToolReport) -> usize| tools.iter().map(of).sum::<usize>();
    let before = sum(|tool| tool.before.total);
    let minified = sum(|tool| tool.minified);
    let spent = sum(|tool| tool.spent);
    let money = |price: f64| {
        let [before, minified, spent] = [before, minified, spent].map(|tokens| tokens as f64 * price / 1e6);
        Money { price, before, minified, spent }
    };
    Totals {
        calls: sum(|tool| tool.calls),
        errors: sum(|tool| tool.errors),
        cut: sum(|tool| tool.cut),
        overviews: sum(|tool| tool.overviews),
        reads: sum(|tool| tool.reads),
        further_calls: sum(|tool| tool.further_calls),
        assumed: sum(|tool| tool.assumed),
        media: sum(|tool| tool.media),
        before,
        minified,
        first_pages: sum(|tool| tool.after.total),
        spent,
        definitions,
        cost: price.map(money),
    }
}

impl Tally {
    fn new(config: &Config, tool: &str) -> Self {
        Self {
            alternatives: compare::alternatives(config, tool),
            calls: 0,
            errors: 0,
            media: 0,
            spending: Spending::default(),
            micros: Spread::default(),
            before: Spread::default(),
            after: Spread::default(),
            minified: 0,
            sampler: Sampler::default(),
            fields: FieldCosts::new(config.active_tokenizer()),
            comparison: Comparison::default(),
        }
    }

    fn add(&mut self, replayer: &Replayer, config: &Config, call: &Call) {
        self.calls += 1;
        if let Some(elapsed) = call.elapsed {
            self.micros.add(three_digits(elapsed.as_micros().min(u32::MAX.into()) as usize));
        }
        let Some(result) = &call.result else { return };
        self.errors += usize::from(result.is_error);
        self.media += result.content.iter().filter(|block| matches!(block, Block::Other { .. })).count();

        let tokenizer = config.active_tokenizer();
        let before = Cost::of(result, &tokenizer).tokens;
        self.before.add(before);
        self.minified += minified(result).map_or(before, |result| Cost::of(&result, &tokenizer).tokens);

        let (spending, first_page) = replayer.run(config, call, result);
        self.after.add(spending.first_pages);
        self.spending += spending;
        self.comparison.add(replayer, &self.alternatives, call, result, &first_page);
        if self.sampler.takes(result) {
            self.fields.add(result);
        }
    }

    fn finish(self, config: &Config, definition: Option<Definition>, recorded: Habits, name: String) -> ToolReport {
        let fields = self.fields.ranked().into_iter().take(FIELDS);
        ToolReport {
            calls: self.calls,
            errors: self.errors,
            without_result: self.calls - self.spending.calls,
            media: self.media,
            micros: self.micros.summary(),
            definition,
            budget: config.max_tokens_of(&name),
            before: self.before.summary().unwrap_or_default(),
            minified: self.minified,
            after: self.after.summary().unwrap_or_default(),
            cut: self.spending.cut,
            overviews: self.spending.overviews,
            reads: recorded.reads,
            recorded,
            further_calls: self.spending.further_calls,
            assumed: self.spending.assumed,
            spent: self.spending.tokens,
            fields: fields.map(|field| Field { path: field.path, share: (field.share * 1e4).round() / 1e4 }).collect(),
            comparison: self.comparison,
            sizes: self.before.sample(SIZES),
            name,
        }
    }
}

/// Times have too many different values to keep each.
fn three_digits(number: usize) -> usize {
    let unit = 10_usize.pow(number.max(1).ilog10().saturating_sub(2));
    (number + unit / 2) / unit * unit
}
