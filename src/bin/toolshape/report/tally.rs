//! Adds up a source's calls, one at a time.

use std::{cmp::Reverse, collections::BTreeMap};

use toolshape::{
    Config, ShapeLayer, Tool,
    layer::Cost,
    measure::{FieldCosts, definition_tokens, minified},
};

use super::{
    compare::Comparison,
    figures::{Definition, Field, Money, Report, ToolReport, Totals},
    spread::Spread,
};
use crate::replay::{Call, Reading, Replay, Sampler, Setup, Source, offline};

/// So many of each tool's fields and sizes are kept for showing.
const FIELDS: usize = 20;
const SIZES: usize = 80;

struct Tally {
    setup: Setup,
    calls: usize,
    errors: usize,
    cut: usize,
    reads: usize,
    read_tokens: usize,
    micros: Spread,
    before: Spread,
    after: Spread,
    minified: usize,
    sampler: Sampler,
    /// The calls with a result, and the tokens of those that the sampler took.
    answered: usize,
    sampled_tokens: usize,
    fields: FieldCosts,
    comparison: Comparison,
}

pub(super) fn report(source: &Source, config: &Config, price: Option<f64>) -> anyhow::Result<Report> {
    let (replay, mut tallies) = (Replay::new()?, BTreeMap::new());
    let rest = source.each_call("Replaying", |call| {
        tallies.entry(call.tool.clone()).or_insert_with(|| Tally::new(config, &call.tool)).add(&replay, config, &call);
    })?;
    let listed = rest.catalog.tools();
    for tool in &listed {
        tallies.entry(tool.name().to_owned()).or_insert_with(|| Tally::new(config, tool.name()));
    }

    let layer = ShapeLayer::new(offline(config));
    let tokens = |tools: &[Tool]| tools.iter().map(|tool| definition_tokens(tool, &config.active_tokenizer())).sum();
    let definition = |tool: Tool| {
        let (own, mut shown) = ([tool.clone()], layer.advertise([tool]));
        // The last is `read_result`, which only the total includes.
        shown.pop();
        Definition { before: tokens(&own), after: tokens(&shown) }
    };
    let finish = |(name, tally): (String, Tally)| tally.finish(config, rest.catalog.get(&name).map(definition), name);
    let mut tools: Vec<_> = tallies.into_iter().map(finish).collect();
    tools.sort_by_key(|tool| Reverse(tool.before.total));

    let sum = |of: fn(&ToolReport) -> usize| tools.iter().map(of).sum::<usize>();
    let (before, minified, spent) = (sum(|tool| tool.before.total), sum(|tool| tool.minified), sum(|tool| tool.spent));
    let money = |price: f64| {
        let [before, minified, spent] = [before, minified, spent].map(|tokens| tokens as f64 * price / 1e6);
        Money { price, before, minified, spent }
    };
    let all_definitions = || Definition { before: tokens(&listed), after: tokens(&layer.advertise(listed.clone())) };
    let totals = Totals {
        calls: sum(|tool| tool.calls),
        errors: sum(|tool| tool.errors),
        cut: sum(|tool| tool.cut),
        reads: sum(|tool| tool.reads),
        before,
        minified,
        spent,
        definitions: (!listed.is_empty()).then(all_definitions),
        cost: price.map(money),
    };
    Ok(Report {
        tokenizer: config.active_tokenizer().name().to_owned(),
        totals,
        comparison: tools.iter().fold(Comparison::default(), |all, tool| all.plus(&tool.comparison, 1.0, 1.0)),
        tools,
        dropped_calls: rest.dropped_calls,
        unreadable_lines: rest.unreadable_lines,
        gaps: rest.gaps(),
    })
}

impl Tally {
    fn new(config: &Config, tool: &str) -> Self {
        Self {
            setup: Setup::new(config, tool),
            calls: 0,
            errors: 0,
            cut: 0,
            reads: 0,
            read_tokens: 0,
            micros: Spread::default(),
            before: Spread::default(),
            after: Spread::default(),
            minified: 0,
            sampler: Sampler::default(),
            answered: 0,
            sampled_tokens: 0,
            fields: FieldCosts::new(config.active_tokenizer()),
            comparison: Comparison::default(),
        }
    }

    fn add(&mut self, replay: &Replay, config: &Config, call: &Call) {
        let tokenizer = config.active_tokenizer();
        let tokens = |result: &_| Cost::of(result, &tokenizer).tokens;
        if call.is_read {
            self.reads += 1;
            self.read_tokens += call.result.as_ref().map_or(0, tokens);
            return;
        }
        self.calls += 1;
        self.errors += usize::from(call.result.as_ref().is_some_and(|result| result.is_error));
        if let Some(elapsed) = call.elapsed {
            self.micros.add(three_digits(elapsed.as_micros().min(u32::MAX.into()) as usize));
        }
        let Some(result) = &call.result else { return };

        let replayed = replay.run(&self.setup, call, &call.arguments, result, Reading::FirstPage);
        let (before, page) = (tokens(result), &replayed.first_page);
        let is_unchanged = page.content == result.content && page.structured == result.structured;
        self.answered += 1;
        self.before.add(before);
        self.minified += minified(result).as_ref().map_or(before, tokens);
        self.after.add(if is_unchanged { before } else { tokens(page) });
        self.cut += usize::from(replayed.is_cut);
        if self.sampler.takes(result) {
            self.sampled_tokens += before;
            self.fields.add(result);
            self.comparison.add(replay, config, call, result, page);
        }
    }

    fn finish(self, config: &Config, definition: Option<Definition>, name: String) -> ToolReport {
        let (before, after) = (self.before.summary().unwrap_or_default(), self.after.summary().unwrap_or_default());
        let weight = |all: usize, sampled: usize| all.max(1) as f64 / sampled.max(1) as f64;
        let weights = (weight(before.total, self.sampled_tokens), weight(self.answered, self.comparison.calls));
        let fields = self.fields.ranked().into_iter().take(FIELDS);
        ToolReport {
            calls: self.calls,
            errors: self.errors,
            without_result: self.calls - self.answered,
            micros: self.micros.summary(),
            definition,
            budget: config.max_tokens_of(&name),
            before,
            minified: self.minified,
            after,
            cut: self.cut,
            reads: self.reads,
            spent: after.total + self.read_tokens,
            fields: fields.map(|field| Field { path: field.path, share: (field.share * 1e4).round() / 1e4 }).collect(),
            comparison: Comparison::default().plus(&self.comparison, weights.0, weights.1),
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
