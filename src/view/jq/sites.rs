//! The places in a program that name a key or test for a literal, and what each of them met.
//!
//! A site is evaluated by one native call, which is quicker than jaq's general terms. It also remembers whether it ever
//! found what it asked for, which is where [`Clue`]s come from.

use std::{
    cell::{Cell, RefCell},
    fmt,
};

use jaq_core::{ops::Cmp, path::Opt};

use super::{
    Clue,
    value::{Error, Result, Value},
};
use crate::json::{Document, Node};

const MOST_CLUES: usize = 5;

/// A literal in a clue is cut after this many bytes.
const LONGEST_WANTED: usize = 1_000;

#[derive(Default)]
pub(super) struct Sites {
    pub(super) paths: Vec<PathSite>,
    pub(super) tests: Vec<TestSite>,
    /// The keys of the objects that the program builds, which all those objects share.
    pub(super) keys: Vec<Value>,
    latest_failure: RefCell<Option<PathFailure>>,
}

/// Constant keys, and perhaps an iteration after them, such as `.user.labels[]`.
#[derive(Default)]
pub(super) struct PathSite {
    pub(super) steps: Vec<Step>,
    pub(super) iteration: Option<Opt>,
    /// False in the definitions of the prelude, of which the program's author knows nothing.
    pub(super) is_in_program: bool,
}

pub(super) struct Step {
    pub(super) key: Value,
    pub(super) opt: Opt,
    pub(super) outcome: Outcome,
}

/// A comparison with a literal, or a call such as `test` that is given one.
pub(super) struct TestSite {
    pub(super) wanted: Value,
    pub(super) comparison: Option<Cmp>,
    pub(super) outcome: Outcome,
}

struct PathFailure {
    error: Error,
    site: usize,
    origin: Option<usize>,
}

/// What a site has met so far.
#[derive(Default)]
pub(super) struct Outcome(Cell<State>);

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Untried,
    /// Every try has failed. The first value of the document to fail it lies at this offset.
    OnlyFailed(usize),
    Succeeded,
}

impl Outcome {
    #[inline]
    pub(super) fn record(&self, succeeded: bool, origin: impl FnOnce() -> Option<usize>) {
        if succeeded {
            self.0.set(State::Succeeded);
        } else if let State::Untried = self.0.get() {
            self.0.set(origin().map_or(State::Untried, State::OnlyFailed));
        }
    }

    fn only_failed_at(&self) -> Option<usize> {
        if let State::OnlyFailed(offset) = self.0.get() { Some(offset) } else { None }
    }
}

impl Sites {
    /// Follows the keys of a path site. `None` means that an optional step failed.
    pub(super) fn follow(&self, site: usize, mut value: Value) -> Result<Option<Value>> {
        for step in &self.paths[site].steps {
            value = match (&value, &step.key) {
                (Value::Object(object), Value::String(key)) => {
                    let found = object.get(key.as_str());
                    step.outcome.record(found.is_some(), || value.origin());
                    found.unwrap_or_default()
                }
                (Value::Null, _) | (Value::Array(_), Value::Number(_)) => value.at(&step.key)?,
                _ if matches!(step.opt, Opt::Optional) => return Ok(None),
                _ => value.at(&step.key).map_err(|error| self.failed(site, &value, error))?,
            };
        }
        Ok(Some(value))
    }

    /// Notes where `error` arose, in case the program does not catch it.
    pub(super) fn failed(&self, site: usize, value: &Value, error: Error) -> Error {
        let failure = PathFailure { error: error.clone(), site, origin: value.origin() };
        self.latest_failure.replace(Some(failure));
        error
    }

    /// The program's path that raised `error`, and the offset of the value that had the wrong type.
    pub(super) fn source_of(&self, error: &Error) -> (Option<&PathSite>, Option<usize>) {
        match self.latest_failure.take().filter(|failure| failure.error == *error) {
            Some(failure) => (Some(&self.paths[failure.site]).filter(|site| site.is_in_program), failure.origin),
            None => (None, None),
        }
    }

    pub(super) fn clues<'a>(&self, document: &'a Document, wrong_type: Option<usize>) -> Vec<Clue<'a>> {
        let wrong_type = wrong_type.map(|offset| Clue::WrongType { value: Place::of(document, offset).value });
        let steps = self.paths.iter().filter(|site| site.is_in_program).flat_map(|site| &site.steps);
        let missing_keys = steps.filter_map(|step| {
            let holder = Place::of(document, step.outcome.only_failed_at()?).value;
            Some(Clue::MissingKey { key: step.key.string().ok()?.as_str().to_owned(), holder })
        });
        let unmatched = self.tests.iter().filter_map(|test| test.clue(document));
        let mut clues = Vec::new();
        for clue in wrong_type.into_iter().chain(missing_keys).chain(unmatched) {
            if clues.len() < MOST_CLUES && !clues.iter().any(|earlier| is_repeated(earlier, &clue)) {
                clues.push(clue);
            }
        }
        clues
    }
}

fn is_repeated(earlier: &Clue<'_>, clue: &Clue<'_>) -> bool {
    matches!((earlier, clue), (Clue::MissingKey { key: earlier, .. }, Clue::MissingKey { key, .. }) if earlier == key)
}

impl TestSite {
    fn clue<'a>(&self, document: &'a Document) -> Option<Clue<'a>> {
        let offset = self.outcome.only_failed_at()?;
        let Place { container, value } = Place::of(document, offset);
        let is_in_key = offset < value.start();
        if is_in_key {
            return Some(Clue::MissingKey { key: self.wanted.string().ok()?.as_str().to_owned(), holder: container });
        }
        let mut wanted = String::new();
        (self.wanted.print(&mut wanted, LONGEST_WANTED) && !value.is_container())
            .then_some(Clue::NeverMatched { value, wanted })
    }
}

/// The innermost element or member that holds an offset.
struct Place<'a> {
    container: Node<'a>,
    value: Node<'a>,
}

impl<'a> Place<'a> {
    fn of(document: &'a Document, offset: usize) -> Self {
        let root = document.root();
        let top = Self { container: root, value: root };
        root.steps_to(offset).fold(top, |outer, (_, child)| Self { container: outer.value, value: child.value })
    }
}

/// The path as a program would spell it.
impl fmt::Display for PathSite {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !matches!(self.steps.first(), Some(Step { key: Value::String(_), .. })) {
            formatter.write_str(".")?;
        }
        for step in &self.steps {
            let is_word = |key: &str| key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            match &step.key {
                Value::String(key) if is_word(key.as_str()) => write!(formatter, ".{}", key.as_str())?,
                Value::String(_) => write!(formatter, ".{}", step.key)?,
                index => write!(formatter, "[{index}]")?,
            }
        }
        formatter.write_str(if self.iteration.is_some() { "[]" } else { "" })
    }
}
