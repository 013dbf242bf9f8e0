//! An evaluation as one page, with no scripts and nothing to fetch.

use askama::Template;

use super::{
    figures::{ArmFigures, Evaluation, verdict},
    run::{Event, Fault, Run},
    schedule::Slot,
    tasks::Task,
};
use crate::show;

#[derive(Template)]
#[template(path = "eval/html/page.html")]
struct Page<'a> {
    evaluation: &'a Evaluation<'a>,
    accuracy: Vec<Bar<'a>>,
    tokens: Vec<Bar<'a>>,
    tasks: Vec<TaskRuns<'a>>,
}

/// One row of a plot. Lengths are in percent of its width.
struct Bar<'a> {
    name: &'a str,
    hue: usize,
    length: f64,
    interval: Option<[f64; 2]>,
    label: String,
}

struct TaskRuns<'a> {
    task: &'a Task,
    runs: Vec<Transcript<'a>>,
}

struct Transcript<'a> {
    run: &'a Run,
    verdict: &'static str,
    tokens: Bar<'a>,
}

pub(super) fn page(evaluation: &Evaluation, tasks: &[Task], slots: &[Slot]) -> anyhow::Result<String> {
    // About half a turn keeps the hues of neighbours apart.
    let hue = |name: &str| (25 + 192 * evaluation.arms.iter().position(|arm| arm.name == name).unwrap_or(0)) % 360;
    let tokens_bar = |name, tokens: usize, most: usize| Bar {
        name,
        hue: hue(name),
        length: 100.0 * tokens as f64 / most.max(1) as f64,
        interval: None,
        label: show::count(tokens),
    };
    let accuracy = evaluation.arms.iter().map(|arm| Bar {
        name: arm.name,
        hue: hue(arm.name),
        length: 100.0 * arm.accuracy.unwrap_or_default(),
        interval: Some(arm.interval.map(|end| 100.0 * end)),
        label: arm.accuracy_text(),
    });
    let costliest_arm = evaluation.arms.iter().map(ArmFigures::mean_tokens).max().unwrap_or_default();
    let tokens = evaluation.arms.iter().map(|arm| tokens_bar(arm.name, arm.mean_tokens(), costliest_arm));

    let costliest_run = slots.iter().flat_map(|slot| &slot.run).map(|run| run.tokens.total()).max().unwrap_or_default();
    let tasks = tasks.iter().map(|task| {
        let of_task = slots.iter().filter(|slot| slot.task.name == task.name);
        let in_order = evaluation.arms.iter().flat_map(|arm| of_task.clone().filter(|slot| slot.arm.name == arm.name));
        let runs = in_order.filter_map(|slot| {
            let run = slot.run.as_ref()?;
            let tokens = tokens_bar(&slot.arm.name, run.tokens.total() as usize, costliest_run as usize);
            Some(Transcript { run, verdict: verdict(task, run), tokens })
        });
        TaskRuns { task, runs: runs.collect() }
    });
    Ok(Page { evaluation, accuracy: accuracy.collect(), tokens: tokens.collect(), tasks: tasks.collect() }.render()?)
}
