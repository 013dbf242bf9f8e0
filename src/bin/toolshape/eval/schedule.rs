//! Makes the runs that are not saved yet, until all are done or something stops them.

use std::{
    cell::Cell,
    io::{self, Write},
    pin::pin,
};

use futures_util::{StreamExt, stream};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use sha2::{Digest, Sha256};

use super::{
    agent::{Agent, INSTRUCTIONS, Stop},
    arm::Arm,
    folder::Folder,
    grade::Expected,
    run::{Ending, Run},
    tasks::Task,
};
use crate::show::{self, count};

/// After so many runs in a row that the provider failed, it is taken to be down.
const FAILURES_IN_A_ROW: usize = 3;

/// A run that is wanted.
pub(super) struct Slot<'a> {
    pub(super) task: &'a Task,
    pub(super) arm: &'a Arm,
    /// From 1.
    pub(super) repeat: u32,
    pub(super) run: Option<Run>,
    key: String,
}

/// Why some runs were not made.
pub(super) enum Interruption {
    /// With the exit status that stands for it.
    Signal(u8),
    Error(String),
}

/// Each task goes through all arms before the next starts, so that the arms can be compared wherever the runs stop.
pub(super) fn slots<'a>(tasks: &'a [Task], arms: &'a [Arm], repeats: u32, model: &str, judge: &str) -> Vec<Slot<'a>> {
    let mut slots = Vec::new();
    for repeat in 1..=repeats {
        for task in tasks {
            // Other answers are graded when the figures are made, so mending one costs no run.
            let judging = if let Expected::Judged(answer) = &task.expected { Some((judge, answer)) } else { None };
            for arm in arms {
                let identity =
                    serde_json::json!([model, INSTRUCTIONS, arm.identity, task.name, task.prompt, judging, repeat]);
                let key = Sha256::digest(identity.to_string()).iter().map(|byte| format!("{byte:02x}")).collect();
                slots.push(Slot { task, arm, repeat, run: None, key });
            }
        }
    }
    slots
}

pub(super) async fn fill(
    slots: &mut [Slot<'_>],
    agent: &Agent,
    folder: &mut Folder,
    jobs: usize,
    signal: impl Future<Output = u8>,
) -> anyhow::Result<Option<Interruption>> {
    let still_holds = |run: &Run| match run.ending {
        Ending::TurnLimit | Ending::TokenLimit | Ending::TimeLimit => run.limits == agent.limits,
        ending => !ending.is_failure(),
    };
    for slot in slots.iter_mut() {
        slot.run = folder.take(&slot.key).filter(still_holds);
    }
    let all = slots.len();
    let open: Vec<_> = slots.iter_mut().filter(|slot| slot.run.is_none()).collect();
    let progress = Progress::start(all, open.len(), folder)?;

    // Runs that have begun are paid for, so they are finished even if no more may start.
    let may_start = Cell::new(true);
    let open = stream::iter(open).take_while(|_| std::future::ready(may_start.get()));
    let mut attempts =
        pin!(open.map(|slot| async { (agent.attempt(slot.task, slot.arm).await, slot) }).buffer_unordered(jobs));
    let mut signal = pin!(signal);
    let mut failures = 0;
    let mut problem = None;
    loop {
        let (outcome, slot) = tokio::select! {
            status = &mut signal => return Ok(Some(Interruption::Signal(status))),
            next = attempts.next() => match next {
                Some(next) => next,
                None => return Ok(problem.map(Interruption::Error)),
            },
        };
        let describe = |run: &Run| format!("{}: {}", run.ending.words(), run.cause.as_deref().unwrap_or_default());
        let run = match outcome {
            Ok(run) => Some(run),
            Err(Stop::Failed(run)) => {
                problem = Some(describe(&run));
                Some(*run)
            }
            Err(Stop::OutOfTokens) => {
                problem = Some(format!(
                    "{} tokens are spent, which reaches --max-total-tokens",
                    count(agent.spent.get() as usize)
                ));
                None
            }
        };
        if let Some(run) = run {
            failures = if run.ending.is_failure() { failures + 1 } else { 0 };
            if failures == FAILURES_IN_A_ROW {
                problem = Some(describe(&run));
            }
            if let Err(error) = folder.save(&slot.key, &slot.arm.name, &slot.task.name, slot.repeat, &run) {
                problem = Some(format!("{error:#}"));
            }
            progress.finished(slot, &run, agent.spent.get());
            slot.run = Some(run);
        }
        may_start.set(problem.is_none());
    }
}

/// A line for each run on standard error, and a bar below them if that is a terminal.
struct Progress(ProgressBar);

impl Progress {
    fn start(all: usize, open: usize, folder: &Folder) -> anyhow::Result<Self> {
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} runs, {elapsed}{msg}")?;
        let bar = ProgressBar::new(all as u64).with_style(style).with_position((all - open) as u64);
        bar.enable_steady_tick(std::time::Duration::from_secs(1));
        let progress = Self(bar.with_finish(ProgressFinish::AndClear));
        let saved = if open < all { format!(", of which {} saved already", count(all - open)) } else { String::new() };
        progress.say(&format!("{} in {}{saved}", show::counted(all, "run"), folder.path.display()));
        Ok(progress)
    }

    fn finished(&self, slot: &Slot, run: &Run, spent: u64) {
        self.0.inc(1);
        self.0.set_message(format!(", {} tokens", count(spent as usize)));
        let verdict = super::figures::verdict(slot.task, run);
        let task = show::printable(&slot.task.name, 60);
        let tokens = count(run.tokens.total() as usize);
        self.say(&format!("{:>3} {}: {task} ({verdict}, {tokens} tokens)", self.0.position(), slot.arm.name));
    }

    fn say(&self, line: &str) {
        self.0.suspend(|| _ = writeln!(io::stderr(), "{line}"));
    }
}
