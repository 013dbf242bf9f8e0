//! Finds each tool's cheapest settings by replaying its calls.
//!
//! Cost does not rise or fall with the budget: a smaller one turns a page into an overview and a query, or into more
//! pages. So every candidate is replayed, all in one pass over the source.

use std::collections::BTreeMap;

use toolshape::{
    Config, Format, ToolConfig,
    measure::{FieldCost, FieldCosts},
};

use super::hiding;
use crate::replay::{Habits, Replayer, Sampler, Source, Spending, changed};

/// Under 2,000 tokens an overview has to leave things out, and a replay cannot put a price on that.
const BUDGETS: [usize; 12] =
    [2_000, 3_000, 4_000, 5_000, 7_000, 10_000, 15_000, 20_000, 30_000, 50_000, 70_000, 100_000];

/// Among equals the earlier wins, so `concise`, which leaves fields out, comes last.
const FORMATS: [Option<Format>; 4] = [None, Some(Format::Auto), Some(Format::Detailed), Some(Format::Concise)];

/// A change is worth an entry if it saves a twentieth, and this many tokens of the mean call.
const WORTHWHILE_SHARE: f64 = 0.05;
const WORTHWHILE_TOKENS: usize = 100;

#[derive(Clone, Copy)]
pub(super) struct Goal {
    /// The tokens that each further call counts for, besides its answer.
    pub(super) call_price: usize,
    /// The least share of a tool's calls that must take one page.
    pub(super) percent: Option<f64>,
    pub(super) ceiling: Option<usize>,
}

/// What differs from a tool's present settings.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Change {
    pub(super) budget: Option<usize>,
    pub(super) format: Option<Format>,
}

pub(super) struct Advice {
    pub(super) habits: Habits,
    pub(super) change: Change,
    pub(super) now: Spending,
    pub(super) tuned: Spending,
    /// Costly fields, and the outcome of hiding them all as well.
    pub(super) hiding: Option<(Vec<FieldCost>, Spending)>,
}

impl Goal {
    pub(super) fn cost(self, spending: Spending) -> usize {
        spending.tokens.saturating_add(spending.further_calls.saturating_mul(self.call_price))
    }

    /// How many more calls would have to take one page.
    pub(super) fn shortfall(self, spending: Spending) -> usize {
        let wanted = self.percent.map_or(0.0, |percent| (percent * spending.calls as f64 / 100.0).ceil());
        (wanted as usize).saturating_sub(spending.calls - spending.cut)
    }
}

impl Change {
    fn settings(self) -> ToolConfig {
        let settings = self.budget.into_iter().fold(ToolConfig::new(), ToolConfig::max_tokens);
        self.format.into_iter().fold(settings, ToolConfig::format)
    }
}

struct Candidate {
    change: Change,
    config: Config,
    spending: Spending,
}

/// One tool's candidates and fields.
struct Search {
    /// The present settings come first.
    candidates: Vec<Candidate>,
    is_over_ceiling: bool,
    sampler: Sampler,
    fields: FieldCosts,
}

pub(super) fn tune(source: &Source, goal: Goal) -> anyhow::Result<BTreeMap<String, Advice>> {
    let config = &source.config;
    let replayer = Replayer::new()?;
    let mut searches = BTreeMap::new();
    source.each_call("Trying budgets and formats", |call| {
        let Some(result) = &call.result else { return };
        let search = searches.entry(call.tool.clone()).or_insert_with(|| Search::new(config, &call.tool, goal));
        for candidate in &mut search.candidates {
            candidate.spending += replayer.run(&candidate.config, &call, result).0;
        }
        if !result.is_error && search.sampler.takes(result) {
            search.fields.add(result);
        }
    })?;
    let advise = |(tool, search): (String, Search)| (tool.clone(), search.advice(goal, source.habits(&tool)));
    let mut advice: BTreeMap<_, _> = searches.into_iter().map(advise).collect();

    let with_hiding = |(tool, advice): (&String, &Advice)| {
        let paths = advice.hiding.as_ref()?.0.iter().filter_map(|field| field.path.parse().ok());
        Some((tool.clone(), changed(config, tool, paths.fold(advice.change.settings(), ToolConfig::hide))))
    };
    let hiding_configs: BTreeMap<_, _> = advice.iter().filter_map(with_hiding).collect();
    source.each_call("Hiding fields", |call| {
        let hiding = advice.get_mut(&call.tool).and_then(|advice| advice.hiding.as_mut());
        if let (Some((_, spending)), Some(result)) = (hiding, &call.result) {
            *spending += replayer.run(&hiding_configs[&call.tool], &call, result).0;
        }
    })?;
    Ok(advice)
}

impl Search {
    fn new(config: &Config, tool: &str, goal: Goal) -> Self {
        let present = config.max_tokens_of(tool);
        let ceiling = goal.ceiling.unwrap_or(present.max(config.max_tokens_of("")));
        // Among equals the earlier wins: the present budget, and then the largest, which suits unseen calls best.
        let lower = BUDGETS.into_iter().rev().filter(|budget| *budget < ceiling);
        let others = [ceiling].into_iter().chain(lower).filter(|budget| *budget != present);
        let budgets: Vec<_> = [None].into_iter().chain(others.map(Some)).collect();
        let changes =
            FORMATS.into_iter().flat_map(|format| budgets.iter().map(move |&budget| Change { budget, format }));
        let candidate = |change: Change| Candidate {
            change,
            config: changed(config, tool, change.settings()),
            spending: Spending::default(),
        };
        Self {
            candidates: changes.map(candidate).collect(),
            is_over_ceiling: present > ceiling,
            sampler: Sampler::default(),
            fields: FieldCosts::new(config.active_tokenizer()),
        }
    }

    fn advice(&self, goal: Goal, habits: Habits) -> Advice {
        let now = self.candidates[0].spending;
        let is_allowed = |candidate: &&Candidate| !self.is_over_ceiling || candidate.change.budget.is_some();
        let allowed = || self.candidates.iter().filter(is_allowed);
        let shortfall = allowed().map(|candidate| goal.shortfall(candidate.spending)).min();
        let nearest = || allowed().filter(|candidate| Some(goal.shortfall(candidate.spending)) == shortfall);
        let least = nearest().map(|candidate| goal.cost(candidate.spending)).min().unwrap_or_default();
        // The candidates are in order of preference, so this is the smallest change that gets nearly all the saving.
        let is_near_least = |candidate: &&Candidate| {
            let cost = goal.cost(candidate.spending);
            cost - least <= (WORTHWHILE_TOKENS * now.calls).max((WORTHWHILE_SHARE * cost as f64) as usize)
        };
        let best = nearest().find(is_near_least).expect("the cheapest is near itself");

        let fields = hiding::costly_fields(&self.fields, now);
        let hiding = (!fields.is_empty()).then_some((fields, Spending::default()));
        Advice { habits, change: best.change, now, tuned: best.spending, hiding }
    }
}
