//! Finds each tool's budget by replaying its calls.
//!
//! Whether a call takes one page does not follow from its size, since a smaller budget may bring the concise view. So
//! every figure here is the outcome of a replay. Each pass over the source halves the range of all tools at once.

use std::collections::BTreeMap;

use toolshape::{
    Config, ToolConfig, ToolResult,
    layer::Cost,
    measure::{FieldCost, FieldCosts},
};

use crate::replay::{Call, Reading, Replay, Sampler, Setup, Source};

/// A lower budget is worth an entry if it saves a twentieth.
const WORTHWHILE_SAVING: f64 = 0.05;

/// A field is offered for hiding if it takes a twentieth of results that are not tiny, until half of them is on offer.
const COSTLY_SHARE: f64 = 0.05;
const OFFERED_SHARE: f64 = 0.5;

/// The model needs these to tell records apart, whatever they cost.
const NEEDED_FIELDS: [&str; 6] = [".id", ".key", ".login", ".name", ".number", ".title"];

#[derive(Clone, Copy)]
pub(super) struct Goal {
    pub(super) percent: f64,
    pub(super) ceiling: Option<usize>,
}

/// The outcome of replaying one tool's calls.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Trial {
    pub(super) calls: usize,
    pub(super) uncut: usize,
    pub(super) first_pages: usize,
    pub(super) all_pages: usize,
}

pub(super) struct Tuning {
    pub(super) tools: BTreeMap<String, Advice>,
    pub(super) gaps: Option<String>,
}

pub(super) struct Advice {
    /// `None` if the tool needs no other budget.
    pub(super) budget: Option<usize>,
    pub(super) now: Trial,
    pub(super) tuned: Trial,
    /// Costly fields, and the outcome of hiding them all as well.
    pub(super) hiding: Option<(Vec<FieldCost>, Trial)>,
}

impl Goal {
    pub(super) fn is_met(self, trial: Trial) -> bool {
        100.0 * trial.uncut as f64 >= self.percent * trial.calls as f64
    }
}

impl Trial {
    fn add(&mut self, bench: &Bench, setup: &Setup, call: &Call, result: &ToolResult, reading: Reading) {
        let replayed = bench.replay.run(setup, call, &call.arguments, result, reading);
        self.calls += 1;
        self.uncut += usize::from(!replayed.is_cut);
        if reading == Reading::AllPages {
            let first_page = Cost::of(&replayed.first_page, &bench.config.active_tokenizer()).tokens;
            self.first_pages += first_page;
            self.all_pages += first_page + replayed.later_tokens;
        }
    }
}

struct Bench<'a> {
    source: &'a Source,
    config: &'a Config,
    replay: Replay,
}

/// One tool under the present configuration.
struct Survey {
    setup: Setup,
    now: Trial,
    sampler: Sampler,
    fields: FieldCosts,
}

pub(super) fn tune(source: &Source, config: &Config, goal: Goal) -> anyhow::Result<Tuning> {
    let bench = Bench { source, config, replay: Replay::new()? };
    let (surveys, gaps) = bench.survey()?;
    let ceiling = |tool: &str| goal.ceiling.unwrap_or(config.max_tokens_of(tool).max(config.max_tokens_of("")));
    let mut budgets = bench.smallest_budgets(surveys.keys().map(|tool| (&**tool, ceiling(tool))), goal)?;
    let budgeted = |budget: Option<&usize>| budget.copied().into_iter().fold(ToolConfig::new(), ToolConfig::max_tokens);

    let changes = budgets.iter().map(|(tool, budget)| (*tool, budgeted(Some(budget))));
    let mut tuned = bench.trials("Predicting", changes, Reading::AllPages)?;
    tuned.retain(|tool, tuned| {
        let (now, budget_now) = (surveys[*tool].now, config.max_tokens_of(tool));
        let saves = (tuned.first_pages as f64) < (1.0 - WORTHWHILE_SAVING) * now.first_pages as f64;
        let must_change = budget_now > ceiling(tool) || !goal.is_met(now) && budgets[tool] > budget_now;
        saves || must_change && *tuned != now
    });
    budgets.retain(|tool, _| tuned.contains_key(tool));

    let mut costly: BTreeMap<_, _> = surveys.iter().map(|(tool, survey)| (&**tool, survey.costly_fields())).collect();
    costly.retain(|_, fields| !fields.is_empty());
    let changes = costly.iter().map(|(tool, fields)| {
        let paths = fields.iter().filter_map(|field| field.path.parse().ok());
        (*tool, paths.fold(budgeted(budgets.get(tool)), ToolConfig::hide))
    });
    let hidden = bench.trials("Hiding fields", changes, Reading::AllPages)?;

    let advice = surveys.iter().map(|(name, &Survey { now, .. })| {
        let (tool, tuned) = (&**name, tuned.get(&**name).copied().unwrap_or(now));
        let hiding = costly.remove(tool).zip(hidden.get(tool).copied());
        (name.clone(), Advice { budget: budgets.get(tool).copied(), now, tuned, hiding })
    });
    Ok(Tuning { tools: advice.collect(), gaps })
}

impl Bench<'_> {
    fn survey(&self) -> anyhow::Result<(BTreeMap<String, Survey>, Option<String>)> {
        let mut surveys = BTreeMap::new();
        let rest = self.source.each_call("Replaying", |call| {
            let Some(result) = call.result.as_ref().filter(|_| !call.is_read) else { return };
            let survey = surveys.entry(call.tool.clone()).or_insert_with(|| Survey {
                setup: Setup::new(self.config, &call.tool),
                now: Trial::default(),
                sampler: Sampler::default(),
                fields: FieldCosts::new(self.config.active_tokenizer()),
            });
            survey.now.add(self, &survey.setup, &call, result, Reading::AllPages);
            if !result.is_error && survey.sampler.takes(result) {
                survey.fields.add(result);
            }
        })?;
        Ok((surveys, rest.gaps()))
    }

    /// For each tool a budget that meets the goal while the next smaller one does not, or else its ceiling.
    fn smallest_budgets<'t>(
        &self,
        ceilings: impl Iterator<Item = (&'t str, usize)>,
        goal: Goal,
    ) -> anyhow::Result<BTreeMap<&'t str, usize>> {
        let mut candidates: BTreeMap<_, _> = ceilings.map(|(tool, ceiling)| (tool, round_budgets(ceiling))).collect();
        let middle = |budgets: &[usize]| (budgets.len() - 1) / 2;
        loop {
            let open = candidates.iter().filter(|(_, budgets)| budgets.len() > 1);
            let changes = open.map(|(tool, budgets)| (*tool, ToolConfig::new().max_tokens(budgets[middle(budgets)])));
            let most = candidates.values().map(Vec::len).max().unwrap_or_default();
            let trials = self.trials(&format!("Choosing among {most} budgets"), changes, Reading::FirstPage)?;
            if trials.is_empty() {
                return Ok(candidates.into_iter().map(|(tool, budgets)| (tool, budgets[0])).collect());
            }
            for (tool, trial) in trials {
                candidates.entry(tool).and_modify(|budgets| {
                    let larger = budgets.split_off(middle(budgets) + 1);
                    if !goal.is_met(trial) {
                        *budgets = larger;
                    }
                });
            }
        }
    }

    /// Replays the calls of some tools, each with a change to its settings.
    fn trials<'t>(
        &self,
        task: &str,
        changes: impl Iterator<Item = (&'t str, ToolConfig)>,
        reading: Reading,
    ) -> anyhow::Result<BTreeMap<&'t str, Trial>> {
        let start = |(tool, change)| (tool, (Setup::with(self.config, tool, change), Trial::default()));
        let mut trials: BTreeMap<&str, _> = changes.map(start).collect();
        if !trials.is_empty() {
            self.source.each_call(task, |call| {
                let result = call.result.as_ref().filter(|_| !call.is_read);
                if let Some(((setup, trial), result)) = trials.get_mut(&*call.tool).zip(result) {
                    trial.add(self, setup, &call, result, reading);
                }
            })?;
        }
        Ok(trials.into_iter().map(|(tool, (_, trial))| (tool, trial)).collect())
    }
}

impl Survey {
    fn costly_fields(&self) -> Vec<FieldCost> {
        let is_tiny = self.now.all_pages < ToolConfig::MIN_TOKENS * self.now.calls;
        let is_needed = |field: &FieldCost| NEEDED_FIELDS.iter().any(|name| field.path.ends_with(name));
        let is_costly = |field: &FieldCost| !is_tiny && field.share >= COSTLY_SHARE && !is_needed(field);
        let mut offered = 0.0;
        let has_room = |field: &FieldCost| {
            offered += field.share;
            offered - field.share < OFFERED_SHARE
        };
        self.fields.ranked().into_iter().filter(is_costly).take_while(has_room).collect()
    }
}

/// The budgets with two significant digits, and then the ceiling.
fn round_budgets(ceiling: usize) -> Vec<usize> {
    let next = |budget: &usize| budget.checked_add(10_usize.pow(budget.ilog10() - 1));
    let budgets = std::iter::successors(Some(ToolConfig::MIN_TOKENS), next);
    budgets.take_while(|budget| *budget < ceiling).chain([ceiling]).collect()
}
