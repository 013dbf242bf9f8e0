//! Compares a report with an earlier one.

use std::path::Path;

use anyhow::{Context, ensure};
use serde::Deserialize;
use toolshape::Tokenizer;

use super::figures::{Definition, Report};
use crate::{input, show};

/// The part of `--json` that is compared.
#[derive(Deserialize)]
pub(super) struct Baseline {
    tokenizer: String,
    totals: Totals,
    tools: Vec<Tool>,
}

#[derive(Deserialize)]
struct Totals {
    calls: usize,
    spent: usize,
    definitions: Option<Definition>,
}

#[derive(Deserialize)]
struct Tool {
    name: String,
    calls: usize,
    spent: usize,
    definition: Option<Definition>,
}

impl Baseline {
    pub(super) fn read(path: &Path, tokenizer: &Tokenizer) -> anyhow::Result<Self> {
        let json = input::read(path)?;
        let path = path.display();
        let baseline: Self = serde_json::from_str(&json)
            .with_context(|| format!("{path} is not the output of `toolshape report --json`"))?;
        let then = show::name(&baseline.tokenizer);
        let now = tokenizer.name();
        ensure!(then == now, "{path} counts {then} tokens, and this report {now} tokens; make the baseline again");
        Ok(baseline)
    }

    /// A sentence for each cost that has grown by more than `tolerance` percent.
    ///
    /// Calls are compared by their mean, so a longer recording is no growth. A new tool shows in the totals.
    pub(super) fn growth(&self, report: &Report, tolerance: f64) -> Vec<String> {
        let mean = |tokens: usize, calls: usize| (calls > 0).then(|| tokens as f64 / calls as f64);
        let shown = |definition: Option<Definition>| definition.map(|tokens| tokens.after as f64);
        let mut costs = Vec::new();
        let mut has_new_calls = false;
        for new in &report.tools {
            let old = self.tools.iter().find(|old| old.name == new.name);
            has_new_calls |= new.calls > 0 && old.is_none_or(|old| old.calls == 0);
            let Some(old) = old else { continue };
            let name = show::name(&new.name);
            costs.push((format!("a call of {name}"), mean(old.spent, old.calls), mean(new.spent, new.calls)));
            costs.push((format!("the definition of {name}"), shown(old.definition), shown(new.definition)));
        }
        let old = &self.totals;
        let new = &report.totals;
        costs.push(("the list of tools".to_owned(), shown(old.definitions), shown(new.definitions)));
        // Otherwise a different mix of the same calls would count as growth.
        if has_new_calls {
            costs.push(("the mean call".to_owned(), mean(old.spent, old.calls), mean(new.spent, new.calls)));
        }
        let sentence = |(what, old, new): (String, Option<f64>, Option<f64>)| {
            let (old, new) = old.zip(new).filter(|(old, new)| *new > old * (1.0 + tolerance / 100.0))?;
            Some(format!("{what} grew from {old:.0} to {new:.0} tokens ({:+.1}%)", 100.0 * (new - old) / old.max(1.0)))
        };
        costs.into_iter().filter_map(sentence).collect()
    }
}
