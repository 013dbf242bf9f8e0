//! An evaluation in tables and sentences, for the terminal and the page.

use std::{collections::HashSet, fmt::Write};

use super::{
    figures::{ArmFigures, Difference, Evaluation, verdict},
    run::Ending,
    schedule::Slot,
};
use crate::show::{self, Table, count, counted, printable};

/// The terminal shows so many of each arm's misses and so much of its feedback. The page shows all.
const MISSES: usize = 10;
const FEEDBACKS: usize = 3;
const FEEDBACK_CHARACTERS: usize = 400;

impl ArmFigures<'_> {
    /// `50%`
    pub(super) fn accuracy_text(&self) -> String {
        if self.runs == 0 { "-".to_owned() } else { show::share(self.right, self.runs) }
    }

    /// `9-91%`
    pub(super) fn interval_text(&self) -> String {
        format!("{:.0}-{:.0}%", 100.0 * self.interval[0], 100.0 * self.interval[1])
    }

    pub(super) fn mean_tokens(&self) -> usize {
        self.mean(self.tokens.total() as f64).round() as usize
    }

    fn mean(&self, sum: f64) -> f64 {
        sum / self.runs.max(1) as f64
    }
}

impl Evaluation<'_> {
    pub(super) fn table(&self) -> Table {
        let row = |arm: &ArmFigures| {
            let tokens = |sum: u64| count(arm.mean(sum as f64).round() as usize);
            vec![
                show::name(arm.name),
                format!("{}/{}", arm.right, arm.runs),
                arm.accuracy_text(),
                arm.interval_text(),
                tokens(arm.tokens.input_tokens),
                tokens(arm.tokens.cached_tokens),
                tokens(arm.tokens.output_tokens),
                format!("{:.1}", arm.mean(arm.tool_calls as f64)),
                format!("{:.1}", arm.mean(arm.tool_errors as f64)),
                format!("{:.1}", arm.mean(arm.seconds)),
            ]
        };
        let header = &[
            "arm",
            "right",
            "accuracy",
            "95%\ninterval",
            "input\ntokens",
            "of them\ncached",
            "output\ntokens",
            "tool\ncalls",
            "tool\nerrors",
            "seconds",
        ];
        Table { title: "Accuracy, and the mean run", header, rows: self.arms.iter().map(row).collect() }
    }

    /// The differences between arms, and what the figures leave out.
    pub(super) fn sentences(&self) -> Vec<String> {
        let compare = |Difference { arm, against, change }: &Difference| {
            format!(
                "{arm} against {against}, over {}: {}, {}.",
                counted(change.pairs, "pair"),
                change.accuracy(),
                change.tokens()
            )
        };
        let mut sentences: Vec<_> = self.differences.iter().map(compare).collect();
        for arm in &self.arms {
            let endings = arm.endings.iter().filter(|(ending, _)| **ending != Ending::Answered);
            let endings: Vec<_> =
                endings.map(|(ending, runs)| format!("{} ({})", ending.words(), counted(*runs, "run"))).collect();
            if !endings.is_empty() {
                sentences.push(format!("Without an answer in {}: {}.", arm.name, endings.join(", ")));
            }
            if arm.endings.contains_key(&Ending::TooLong) {
                sentences.push(format!(
                    "A request that is too long is not counted, so {} looks cheaper than it is.",
                    arm.name
                ));
            }
        }
        if self.missing_runs > 0 {
            sentences.push(format!("Left out, as not made or failed: {}.", counted(self.missing_runs, "run")));
        }
        if self.arms.iter().any(|arm| arm.right > 0 && arm.tokens.total() == 0) {
            sentences.push("The provider reported no tokens, so the limits on tokens did not apply.".to_owned());
        }
        if self.judge_tokens > 0 {
            sentences.push(format!("The judge spent another {} tokens.", count(self.judge_tokens as usize)));
        }
        sentences
    }
}

pub(super) fn text(evaluation: &Evaluation, slots: &[Slot]) -> Result<String, std::fmt::Error> {
    let mut out = format!("{}\n\n", evaluation.table());
    evaluation.sentences().iter().try_for_each(|sentence| writeln!(out, "{sentence}"))?;
    for arm in &evaluation.arms {
        let mut lines = Vec::new();
        let runs = || {
            slots
                .iter()
                .filter(|slot| slot.arm.name == arm.name)
                .filter_map(|slot| Some((slot.task, slot.run.as_ref()?)))
        };
        let misses: Vec<_> = runs().filter(|(task, run)| verdict(task, run) != "right").collect();
        for (task, run) in misses.iter().take(MISSES) {
            let detail = match (&run.cause, &run.response) {
                (Some(cause), _) => format!(": {}", printable(cause, 200)),
                (None, Some(response)) => {
                    format!(": \"{}\" for \"{}\"", printable(response, 60), printable(&task.expected.to_string(), 60))
                }
                (None, None) => String::new(),
            };
            lines.push(format!("{} ({}){detail}", printable(&task.name, 60), verdict(task, run)));
        }
        if misses.len() > MISSES {
            lines.push(format!("and {} more that were not right", count(misses.len() - MISSES)));
        }
        for finding in &arm.findings {
            let times = counted(finding.times, "time");
            lines.push(format!(
                "{}: {}, {times}: {}",
                finding.kind.words(),
                show::name(&finding.tool),
                finding.example
            ));
        }
        // What the model says where it went wrong is the most likely to matter.
        let mut seen = HashSet::new();
        let feedback = misses.iter().copied().chain(runs()).filter_map(|(_, run)| run.feedback.as_ref());
        for feedback in feedback.filter(|feedback| seen.insert(*feedback)).take(FEEDBACKS) {
            let one_line = Vec::from_iter(feedback.split_whitespace()).join(" ");
            lines.push(format!("feedback: {}", printable(&one_line, FEEDBACK_CHARACTERS)));
        }
        if !lines.is_empty() {
            writeln!(out, "\nIn {}\n  {}", arm.name, lines.join("\n  "))?;
        }
    }
    Ok(out)
}
