//! An evaluation's figures, which `--json` prints as they are.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::{
    arm::Arm,
    findings::{self, Finding},
    run::{Ending, Run, Tokens},
    schedule::Slot,
    statistics::{FEWEST_PAIRS, interval, is_within_noise},
    tasks::Task,
};

#[derive(Serialize)]
pub(super) struct Evaluation<'a> {
    pub(super) model: &'a str,
    /// The runs that were not made, or that the provider or the server failed.
    pub(super) missing_runs: usize,
    pub(super) judge_tokens: u64,
    pub(super) arms: Vec<ArmFigures<'a>>,
    pub(super) differences: Vec<Difference<'a>>,
}

/// Sums over the runs that count: all but those that the provider or the server failed.
#[derive(Serialize)]
pub(super) struct ArmFigures<'a> {
    pub(super) name: &'a str,
    pub(super) tasks: usize,
    pub(super) runs: usize,
    pub(super) right: usize,
    /// From 0 to 1, like its 95% interval.
    pub(super) accuracy: Option<f64>,
    pub(super) interval: [f64; 2],
    #[serde(flatten)]
    pub(super) tokens: Tokens,
    /// In o200k tokens.
    pub(super) definition_tokens: usize,
    pub(super) tool_calls: usize,
    pub(super) tool_errors: usize,
    pub(super) seconds: f64,
    /// Of all runs, the failed ones too.
    pub(super) endings: BTreeMap<Ending, usize>,
    pub(super) findings: Vec<Finding>,
    pub(super) results: Vec<Outcome>,
}

/// One run that counts.
#[derive(Serialize, Deserialize)]
pub(super) struct Outcome {
    pub(super) task: String,
    pub(super) repeat: u32,
    pub(super) right: bool,
    pub(super) ending: Ending,
    /// Input and output.
    pub(super) tokens: u64,
    pub(super) tool_calls: usize,
    pub(super) response: Option<String>,
    pub(super) feedback: Option<String>,
}

#[derive(Serialize)]
pub(super) struct Difference<'a> {
    pub(super) arm: &'a str,
    pub(super) against: &'a str,
    #[serde(flatten)]
    pub(super) change: Change,
}

/// How one set of runs differs from another, over the tasks and repeats that both have.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Change {
    pub(super) pairs: usize,
    pub(super) accuracy_points: f64,
    pub(super) accuracy_within_noise: bool,
    pub(super) tokens_percent: f64,
    pub(super) tokens_within_noise: bool,
}

fn is_right(task: &Task, run: &Run) -> bool {
    let grade = |response| task.expected.accepts(response).or(run.is_judged_right);
    run.ending == Ending::Answered && run.response.as_deref().and_then(grade) == Some(true)
}

/// `right`, `wrong`, or why there is no answer.
pub(super) fn verdict(task: &Task, run: &Run) -> &'static str {
    match run.ending {
        Ending::Answered if is_right(task, run) => "right",
        Ending::Answered => "wrong",
        other => other.words(),
    }
}

impl<'a> Evaluation<'a> {
    pub(super) fn of(model: &'a str, arms: &'a [Arm], slots: &[Slot]) -> Self {
        let arms: Vec<_> = arms.iter().map(|arm| ArmFigures::of(arm, slots)).collect();
        // A configuration is worth having only if it beats the default one, so it is held against that.
        let difference = |(index, arm): (usize, &ArmFigures<'a>)| {
            let base = arms[..index].iter().find(|base| base.name == "shaped").unwrap_or(&arms[0]);
            Some(Difference {
                arm: arm.name,
                against: base.name,
                change: Change::between(&base.results, &arm.results)?,
            })
        };
        Self {
            model,
            missing_runs: slots.len() - arms.iter().map(|arm| arm.runs).sum::<usize>(),
            judge_tokens: slots.iter().flat_map(|slot| &slot.run).map(|run| run.judge_tokens).sum(),
            differences: arms.iter().enumerate().skip(1).filter_map(difference).collect(),
            arms,
        }
    }
}

impl<'a> ArmFigures<'a> {
    fn of(arm: &'a Arm, slots: &[Slot]) -> Self {
        let made = || {
            slots.iter().filter(|slot| slot.arm.name == arm.name).filter_map(|slot| Some((slot, slot.run.as_ref()?)))
        };
        let counted = || made().filter(|(_, run)| !run.ending.is_failure());
        let calls = || counted().flat_map(|(_, run)| run.calls());
        let results: Vec<_> = counted().map(|(slot, run)| Outcome::of(slot, run)).collect();
        let right = results.iter().filter(|result| result.right).count();
        let mut tokens = Tokens::default();
        counted().for_each(|(_, run)| tokens += run.tokens);
        let mut endings = BTreeMap::new();
        made().for_each(|(_, run)| *endings.entry(run.ending).or_default() += 1);
        Self {
            name: &arm.name,
            tasks: results.iter().map(|result| &result.task).collect::<HashSet<_>>().len(),
            runs: results.len(),
            right,
            accuracy: (!results.is_empty()).then(|| right as f64 / results.len() as f64),
            interval: interval(right, results.len()),
            tokens,
            definition_tokens: arm.definition_tokens,
            tool_calls: calls().count(),
            tool_errors: calls().filter(|call| call.is_error).count(),
            seconds: counted().map(|(_, run)| run.millis).sum::<u64>() as f64 / 1e3,
            endings,
            findings: findings::of(counted().map(|(slot, run)| (slot.task, run))),
            results,
        }
    }
}

impl Outcome {
    fn of(slot: &Slot, run: &Run) -> Self {
        Self {
            task: slot.task.name.clone(),
            repeat: slot.repeat,
            right: is_right(slot.task, run),
            ending: run.ending,
            tokens: run.tokens.total(),
            tool_calls: run.calls().count(),
            response: run.response.clone(),
            feedback: run.feedback.clone(),
        }
    }
}

impl Change {
    /// `None` if they have no run in common.
    pub(super) fn between(old: &[Outcome], new: &[Outcome]) -> Option<Self> {
        let old: HashMap<_, _> = old.iter().map(|old| ((&old.task, old.repeat), old)).collect();
        let pairs: Vec<_> = new.iter().filter_map(|new| Some((*old.get(&(&new.task, new.repeat))?, new))).collect();
        let right = || pairs.iter().map(|(old, new)| i64::from(new.right) - i64::from(old.right));
        let tokens = || pairs.iter().map(|(old, new)| new.tokens as i64 - old.tokens as i64);
        let old_tokens: u64 = pairs.iter().map(|(old, _)| old.tokens).sum();
        (!pairs.is_empty()).then(|| Self {
            pairs: pairs.len(),
            accuracy_points: 100.0 * right().sum::<i64>() as f64 / pairs.len() as f64,
            accuracy_within_noise: is_within_noise(right()),
            tokens_percent: 100.0 * tokens().sum::<i64>() as f64 / old_tokens.max(1) as f64,
            tokens_within_noise: is_within_noise(tokens()),
        })
    }

    pub(super) fn accuracy(self) -> String {
        format!("accuracy {:+.0} points ({})", self.accuracy_points, self.noise(self.accuracy_within_noise))
    }

    pub(super) fn tokens(self) -> String {
        format!("tokens {:+.1}% ({})", self.tokens_percent, self.noise(self.tokens_within_noise))
    }

    fn noise(self, is_within: bool) -> &'static str {
        match is_within {
            true if self.pairs < FEWEST_PAIRS => "within noise: too few runs",
            true => "within noise",
            false => "beyond noise",
        }
    }
}
