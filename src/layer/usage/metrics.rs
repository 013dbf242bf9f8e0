//! Usage as `metrics` series.

use std::collections::HashSet;

use metrics::{Label, counter, histogram};
use parking_lot::Mutex;

use super::{CallUsage, Observe};

/// Each label is kept for ever, so names that the server has not listed get only so many, and only short ones.
const UNLISTED_NAMES: usize = 100;
const NAME_BYTES: usize = 128;

#[derive(Default)]
pub(super) struct Series {
    unlisted: Mutex<HashSet<String>>,
}

impl Series {
    fn has_room_for(&self, tool: &str) -> bool {
        let mut known = self.unlisted.lock();
        known.contains(tool) || known.len() < UNLISTED_NAMES && tool.len() <= NAME_BYTES && known.insert(tool.into())
    }
}

impl Observe for Series {
    fn observe(&self, usage: &CallUsage) {
        let tool = if usage.is_listed || self.has_room_for(&usage.tool) { &usage.tool } else { "(other)" };
        let labels =
            |more: &[Label]| [&[Label::new("tool", tool.to_owned()), Label::new("kind", usage.kind())], more].concat();
        let ending = [
            Label::new("outcome", usage.outcome.to_string()),
            Label::new("format", usage.format.to_string()),
            Label::new("cut", usage.is_cut.to_string()),
        ];
        counter!("toolshape_calls_total", labels(&ending)).increment(1);
        histogram!("toolshape_duration_seconds", labels(&[])).record(usage.elapsed);
        let before = (!usage.is_read).then_some(("before", usage.before));
        for (of, cost) in [("arguments", usage.arguments), ("after", usage.after)].into_iter().chain(before) {
            let labels = labels(&[Label::new("of", of)]);
            histogram!("toolshape_tokens", labels.clone()).record(cost.tokens as f64);
            histogram!("toolshape_bytes", labels).record(cost.bytes as f64);
        }
    }
}
