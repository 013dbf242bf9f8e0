//! Compares an evaluation with an earlier one.

use std::path::Path;

use anyhow::{Context, ensure};
use serde::Deserialize;

use super::{
    arm::ArmSettings,
    figures::{Change, Evaluation, Outcome},
    tasks::Task,
};
use crate::{input, show};

/// The part of `--json` that is compared.
#[derive(Deserialize)]
pub(super) struct Baseline {
    model: String,
    arms: Vec<Arm>,
}

#[derive(Deserialize)]
struct Arm {
    name: String,
    results: Vec<Outcome>,
}

impl Baseline {
    /// Refuses a baseline that nothing could be compared with, before anything is spent.
    pub(super) fn read(path: &Path, model: &str, arms: &[&ArmSettings], tasks: &[Task]) -> anyhow::Result<Self> {
        let json = input::read(path)?;
        let path = path.display();
        let baseline: Self = serde_json::from_str(&json)
            .with_context(|| format!("{path} is not the output of `toolshape eval --json`"))?;
        ensure!(baseline.model == model, "{path} is of the model {}; make it again", show::name(&baseline.model));
        let common_arms = baseline.arms.iter().filter(|old| arms.iter().any(|arm| arm.name == old.name));
        let has_common_run =
            common_arms.flat_map(|old| &old.results).any(|old| tasks.iter().any(|task| task.name == old.task));
        ensure!(has_common_run, "{path} has none of these tasks in these arms; make it again");
        Ok(baseline)
    }

    /// A sentence for each arm that lost more than `tolerance` points of accuracy, or spent that many percent more.
    pub(super) fn regressions(&self, evaluation: &Evaluation, tolerance: f64) -> Vec<String> {
        let mut sentences = Vec::new();
        for new in &evaluation.arms {
            let old = self.arms.iter().find(|old| old.name == new.name);
            let Some(change) = old.and_then(|old| Change::between(&old.results, &new.results)) else { continue };
            let worse = [
                (-change.accuracy_points > tolerance).then(|| change.accuracy()),
                (change.tokens_percent > tolerance).then(|| change.tokens()),
            ];
            sentences
                .extend(worse.into_iter().flatten().map(|how| format!("{} against the baseline: {how}", new.name)));
        }
        sentences
    }
}
