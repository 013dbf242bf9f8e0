//! What the model did with each recorded result, which a replay repeats under other settings.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::{Map, Value};
use toolshape::{
    Tokenizer,
    layer::Cost,
    measure::{PageSummary, RecordedCall},
};

/// How a model reads one result.
pub(super) enum Reading {
    /// As recorded. The first step is the view that the result opened with.
    Recorded(Vec<Step>),
    /// The recording does not tell, so this one stands for the tool's results that were queried.
    Queries(Queries),
    /// Likewise for those that were paged.
    ToTheEnd,
    /// It tells nothing about this tool. The model follows the notice that default settings would give.
    Unknown,
}

/// One view of a result, or one answer about it, and how far it was read.
#[derive(Clone, Default)]
pub(super) struct Step {
    /// What `read_result` was given besides a cursor.
    pub(super) arguments: Map<String, Value>,
    pub(super) data_bytes: usize,
    pub(super) reached_end: bool,
    reads: usize,
}

/// The cost of querying one result.
#[derive(Clone, Copy, Default)]
pub(super) struct Queries {
    pub(super) calls: usize,
    pub(super) tokens: usize,
}

/// What became of a tool's results that were cut, or that the model came back to.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Habits {
    pub(crate) queried: usize,
    pub(crate) read_to_end: usize,
    pub(crate) read_in_part: usize,
    /// The first page was all that the model looked at.
    pub(crate) left: usize,
    /// The calls of `read_result` in all.
    #[serde(skip)]
    pub(crate) reads: usize,
    #[serde(skip)]
    queries: Queries,
}

/// Follows a recording from its first call to its last.
#[derive(Default)]
pub(super) struct History {
    /// By the number of the call. Results that the model saw whole are absent.
    results: HashMap<usize, Followed>,
    /// The call and the step that each cursor continues.
    cursors: HashMap<String, (usize, usize)>,
    latest_calls: HashMap<String, usize>,
    /// The reads of results that are not in the recording.
    pub(super) stray_reads: usize,
}

struct Followed {
    tool: String,
    steps: Vec<Step>,
    queries: Queries,
}

impl Step {
    pub(super) fn is_query(&self) -> bool {
        self.arguments.keys().any(|name| name != "response_format")
    }
}

impl Followed {
    fn new(tool: &str, data_bytes: usize) -> Self {
        let first = Step { data_bytes, ..Step::default() };
        Self { tool: tool.to_owned(), steps: vec![first], queries: Queries::default() }
    }
}

impl History {
    pub(super) fn add_call(&mut self, number: usize, call: &RecordedCall) {
        self.latest_calls.insert(call.tool.clone(), number);
        let Some(page) = &call.page else { return };
        self.note_cursors(page, number, 0);
        if page.is_cut {
            self.results.insert(number, Followed::new(&call.tool, page.data_bytes));
        }
    }

    pub(super) fn add_read(&mut self, read: &RecordedCall, tokenizer: &Tokenizer) {
        let mut arguments = read.arguments.as_object().cloned().unwrap_or_default();
        let known = arguments.remove("cursor").and_then(|cursor| self.cursors.get(cursor.as_str()?).copied());
        // Version 1 did not record a first page's cursor.
        let latest = self.latest_calls.get(&read.tool).map(|number| (*number, 0));
        let Some((number, mut index)) = known.or(latest) else {
            self.stray_reads += 1;
            return;
        };
        let page = read.page.clone().unwrap_or_default();
        // Nor its size, which is about that of the second.
        let result = self.results.entry(number).or_insert_with(|| Followed::new(&read.tool, page.data_bytes));

        // Some models send every argument, and leave the unused ones blank.
        arguments.retain(|_, value| !value.is_null() && value != "");
        if !arguments.is_empty() && arguments != result.steps[index].arguments {
            index = result.steps.len();
            result.steps.push(Step { arguments, ..Step::default() });
        }
        let step = &mut result.steps[index];
        step.reads += 1;
        step.data_bytes += page.data_bytes;
        step.reached_end |= read.page.is_some() && !page.is_cut;
        if step.is_query() {
            result.queries.calls += 1;
            result.queries.tokens += read.result.as_ref().map_or(0, |answer| Cost::of(answer, tokenizer).tokens);
        }
        self.note_cursors(&page, number, index);
    }

    fn note_cursors(&mut self, page: &PageSummary, number: usize, step: usize) {
        for cursor in page.cursor.iter().chain(&page.next_cursor) {
            self.cursors.entry(cursor.clone()).or_insert((number, step));
        }
    }

    pub(super) fn finish(self) -> Readings {
        let mut readings = Readings::default();
        for (number, Followed { tool, mut steps, queries }) in self.results {
            let habits = readings.habits.entry(tool).or_default();
            habits.reads += steps.iter().map(|step| step.reads).sum::<usize>();
            let mut paged = steps.iter().filter(|step| !step.is_query() && step.reads > 0).peekable();
            if paged.peek().is_some() {
                let has_ended = paged.any(|step| step.reached_end);
                *(if has_ended { &mut habits.read_to_end } else { &mut habits.read_in_part }) += 1;
            } else if queries.calls > 0 {
                habits.queried += 1;
                habits.queries.calls += queries.calls;
                habits.queries.tokens += queries.tokens;
            } else {
                habits.left += 1;
            }
            // A model that asked for something else at once had no use for the data of its first page.
            if steps.len() > 1 && steps[0].reads == 0 {
                steps[0].data_bytes = 0;
            }
            readings.steps.insert(number, steps);
        }
        readings
    }
}

/// The [`Reading`] of every call.
#[derive(Default)]
pub(super) struct Readings {
    steps: HashMap<usize, Vec<Step>>,
    pub(super) habits: HashMap<String, Habits>,
}

impl Readings {
    /// The reading of the call of this `number`. `assumed` counts the tool's results that the recording says nothing of.
    pub(super) fn of(&self, number: usize, tool: &str, assumed: &mut usize) -> Reading {
        if let Some(steps) = self.steps.get(&number) {
            return Reading::Recorded(steps.clone());
        }
        let Habits { queried, read_to_end, read_in_part, queries, .. } =
            self.habits.get(tool).copied().unwrap_or_default();
        let known = queried + read_to_end + read_in_part;
        if known == 0 {
            return Reading::Unknown;
        }
        // Such results take turns, so that the same share of them is queried as of the known ones.
        let queried_among = |results: usize| results * queried / known;
        *assumed += 1;
        if queried_among(*assumed) > queried_among(*assumed - 1) {
            Reading::Queries(Queries { calls: queries.calls.div_ceil(queried), tokens: queries.tokens / queried })
        } else {
            Reading::ToTheEnd
        }
    }
}
