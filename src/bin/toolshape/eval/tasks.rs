//! The file of tasks: TOML, or the XML of Anthropic's tool evaluations.

use std::{collections::HashSet, path::Path};

use anyhow::{Context, bail, ensure};
use regex::RegexBuilder;
use serde::Deserialize;
use toml::Value;

use super::grade::{Expected, Number, Tolerance};
use crate::{input, show};

pub(super) struct Task {
    /// Its prompt, unless it is given another. No two tasks share one.
    pub(super) name: String,
    pub(super) prompt: String,
    pub(super) expected: Expected,
    /// The server's own names of the tools that the task needs, if it says.
    pub(super) tools: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    task: Vec<Written>,
}

/// A task as the file has it.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    name: Option<String>,
    prompt: String,
    answer: Option<Value>,
    #[serde(default)]
    ordered: bool,
    tolerance: Option<Value>,
    pattern: Option<String>,
    #[serde(default)]
    judge: bool,
    #[serde(default)]
    tools: Vec<String>,
}

pub(super) fn read(path: &Path) -> anyhow::Result<Vec<Task>> {
    parse(&input::read(path)?).with_context(|| path.display().to_string())
}

fn parse(text: &str) -> anyhow::Result<Vec<Task>> {
    let is_xml = text.trim_start().starts_with('<');
    let written = if is_xml { from_xml(text.trim_start())? } else { toml::from_str::<File>(text)?.task };
    ensure!(!written.is_empty(), "there is no task; write each as `[[task]]` with a `prompt` and an `answer`");
    let mut names = HashSet::new();
    let task = |(number, written): (usize, Written)| {
        let task = written.checked().with_context(|| format!("task {number}"))?;
        let name = show::printable(&task.name, 60);
        ensure!(names.insert(task.name.clone()), "task {number} repeats \"{name}\"; give it a `name`, or use --repeat");
        Ok(task)
    };
    (1..).zip(written).map(task).collect()
}

/// The cookbook writes `<task>` with `<prompt>` and `<response>`, and the MCP guide `<qa_pair>` with `<question>` and
/// `<answer>`.
fn from_xml(text: &str) -> anyhow::Result<Vec<Written>> {
    let document = roxmltree::Document::parse(text)?;
    let is_one_of = |node: &roxmltree::Node, names: [&str; 2]| {
        names.iter().any(|name| node.tag_name().name().eq_ignore_ascii_case(name))
    };
    let task = |(number, task): (usize, roxmltree::Node)| {
        let text_of = |names: [&str; 2]| {
            let element = task.children().find(|child| is_one_of(child, names));
            let element = element.with_context(|| format!("task {number} has no <{}> or <{}>", names[0], names[1]))?;
            let texts = element.descendants().filter(roxmltree::Node::is_text).filter_map(|node| node.text());
            anyhow::Ok(texts.collect::<String>())
        };
        let prompt = text_of(["prompt", "question"])?;
        Ok(Written { prompt, answer: Some(text_of(["response", "answer"])?.into()), ..Written::default() })
    };
    (1..).zip(document.descendants().filter(|node| is_one_of(node, ["task", "qa_pair"]))).map(task).collect()
}

impl Written {
    fn checked(self) -> anyhow::Result<Task> {
        let prompt = self.prompt.trim().replace("\r\n", "\n");
        ensure!(!prompt.is_empty(), "the prompt is empty");
        let expected = self.expected()?;
        Ok(Task { name: self.name.unwrap_or_else(|| prompt.clone()), prompt, expected, tools: self.tools })
    }

    fn expected(&self) -> anyhow::Result<Expected> {
        let ways = [self.ordered, self.tolerance.is_some(), self.pattern.is_some(), self.judge];
        ensure!(
            ways.into_iter().filter(|way| *way).count() <= 1,
            "use only one of `ordered`, `tolerance`, `pattern` and `judge`"
        );
        if let Some(pattern) = &self.pattern {
            // Alone first, so that an error shows the pattern as it was written.
            regex::Regex::new(pattern)?;
            let whole = RegexBuilder::new(&format!("^(?:{pattern})$")).case_insensitive(true).build()?;
            return Ok(Expected::Pattern { written: pattern.clone(), whole });
        }
        let answer = spelled(self.answer.as_ref().context("it needs an `answer` or a `pattern`")?)?;
        ensure!(!answer.is_empty(), "the answer is empty");
        if let Some(tolerance) = &self.tolerance {
            let number = Number::parse(&answer).context("a `tolerance` needs an answer that is one number")?;
            let tolerance =
                Tolerance::parse(&spelled(tolerance)?).context("write a `tolerance` as 0.5 or as \"2%\"")?;
            return Ok(Expected::Near { written: answer, number: number.to_f64(), tolerance });
        }
        Ok(if self.judge { Expected::Judged(answer) } else { Expected::Same { answer, is_ordered: self.ordered } })
    }
}

fn spelled(value: &Value) -> anyhow::Result<String> {
    Ok(match value {
        Value::String(text) => text.trim().to_owned(),
        Value::Array(items) => items.iter().map(spelled).collect::<anyhow::Result<Vec<_>>>()?.join("; "),
        Value::Datetime(moment) => moment.to_string(),
        Value::Table(_) => bail!("an answer is a text, a number or a list of them, not a table"),
        other => other.to_string(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grades(keys: &str, responses: [&str; 2]) -> [Option<bool>; 2] {
        let tasks = parse(&format!("[[task]]\nprompt = 'Q'\n{keys}")).unwrap();
        responses.map(|response| tasks[0].expected.accepts(response))
    }

    #[test]
    fn each_way_of_grading_takes_one_answer_and_refuses_another() {
        for (keys, right, wrong) in [
            ("answer = 1500", "1,500", "150"),
            ("answer = 2026-03-04", "2026/03/04", "2026-04-03"),
            ("answer = true", "True.", "false"),
            ("answer = [100, 200]", "200,100", "100"),
            ("answer = ['Ada', 'Bo']\nordered = true", "1. ada\n2. bo", "Bo, Ada"),
            ("answer = 0.3\ntolerance = 0.1", "0.4", "0.41"),
            ("answer = -200\ntolerance = '5%'", "-209", "200"),
            ("pattern = 'issues? #?42'", "Issue #42", "issue 420"),
        ] {
            assert_eq!(grades(keys, [right, wrong]), [Some(true), Some(false)], "{keys}");
        }
        assert_eq!(grades("answer = 'Ada'\njudge = true", ["Ada", "Bo"]), [None, None]);
    }

    #[test]
    fn both_kinds_of_xml_are_read() {
        let xml = "\n<?xml version='1.0' encoding='UTF-16'?><evaluation>\
            <task><prompt> Is 1 &lt; 2? </prompt><response>yes</response></task>\
            <qa_pair><question><![CDATA[<b>]]><!-- a remark -->?</question><answer>\n7\n</answer></qa_pair></evaluation>";
        let tasks = parse(xml).unwrap();
        let read: Vec<_> = tasks.iter().map(|task| format!("{} {}", task.prompt, task.expected)).collect();
        assert_eq!(read, ["Is 1 < 2? yes", "<b>? 7"]);
    }

    #[test]
    fn a_mistake_is_named() {
        for (text, problem) in [
            ("", "there is no task"),
            ("[[tasks]]\nprompt = 'Q'", "unknown field `tasks`"),
            ("[[task]]\nprompt = 'Q'\nanwser = 1", "unknown field `anwser`"),
            ("[[task]]\nprompt = 'Q'", "task 1: it needs an `answer`"),
            ("[[task]]\nprompt = 'Q'\nanswer = 'x'\ntolerance = 1", "needs an answer that is one number"),
            ("[[task]]\nprompt = 'Q'\npattern = 'a)|(b'", "unopened group"),
            ("[[task]]\nprompt = 'Q'\npattern = 'a'\njudge = true", "use only one of"),
            ("task = [{prompt = 'Q', answer = 1}, {prompt = 'Q', answer = 2}]", "task 2 repeats"),
            ("<e><task><prompt>Q</prompt></task></e>", "task 1 has no <response> or <answer>"),
        ] {
            let error = format!("{:#}", parse(text).err().unwrap());
            assert!(error.contains(problem), "{error}");
        }
    }
}
