//! Warns of a configured path that never matches, which is most often a typo.

use std::collections::HashMap;

use parking_lot::Mutex;

use crate::JsonPath;

/// A path that is meant for many tools may miss this many results before it looks wrong.
const MISSES_OF_SHARED_PATH: usize = 20;

/// Whom a path was configured for.
#[derive(Clone, Copy)]
pub(super) enum MeantFor {
    OneTool,
    ManyTools,
}

#[derive(Clone, Copy, Debug)]
enum State {
    Missed(usize),
    /// It has matched, or has been reported.
    Settled,
}

/// How each path has fared so far.
#[derive(Debug, Default)]
pub(super) struct PathLog(Mutex<HashMap<String, State>>);

impl PathLog {
    /// `matches` is asked only until the path is settled.
    pub(super) fn note(&self, tool: &str, path: &JsonPath, meant_for: MeantFor, matches: impl FnOnce() -> bool) {
        let path = path.to_string();
        if let Some(State::Settled) = self.0.lock().get(&path) {
            return;
        }
        let has_matched = matches();
        let mut states = self.0.lock();
        let state = states.entry(path.clone()).or_insert(State::Missed(0));
        let State::Missed(misses) = *state else { return };
        let may_miss_again = matches!(meant_for, MeantFor::ManyTools) && misses + 1 < MISSES_OF_SHARED_PATH;
        *state = if may_miss_again && !has_matched { State::Missed(misses + 1) } else { State::Settled };
        if !has_matched && !may_miss_again {
            tracing::warn!(tool, path, "a configured path has matched nothing in any result so far");
        }
    }
}
