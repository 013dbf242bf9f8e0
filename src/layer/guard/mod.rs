//! Refuses a call that would save what a page showed over the real thing. `docs/guard.md` has the rules.

mod markers;
mod names;
mod pages;

use std::time::Duration;

use sha2::{Digest, Sha256};

pub(super) use self::{markers::notes as marker_notes, names::notes as name_notes, pages::note as page_note};
use super::storage::Storage;
use crate::{Config, ToolCall, call::Arguments, offload::with_deadline, view::Marker};

/// A call that is probably sound does not wait longer than this for a store that hangs.
const DEADLINE: Duration = Duration::from_secs(2);

/// What [`RedactLayer`](super::RedactLayer) writes in place of a secret.
const REDACTED: &str = "[redacted]";

/// False if the guard is sure to let a call with these arguments through.
pub(super) fn may_refuse(config: &Config, call: &ToolCall, arguments: Arguments<'_>) -> bool {
    let is_suspect =
        || pages::may_hold(arguments) || names::may_hold(config, arguments) || has_placeholder(config, arguments);
    arguments.has_string(&|text| Marker::find_all(text).next().is_some()) || is_suspect() && may_save(call)
}

fn has_placeholder(config: &Config, arguments: Arguments<'_>) -> bool {
    config.has_redaction() && arguments.has_string(&|text| text.contains(REDACTED))
}

fn may_save(call: &ToolCall) -> bool {
    !call.tool().is_some_and(|tool| tool.is_read_only())
}

/// The error with which `call` is refused, if it is.
pub(super) async fn refusal(config: &Config, storage: &Storage, call: &ToolCall) -> Option<String> {
    // A model that was told that the tool had not run would run it a second time.
    if call.has_run {
        return None;
    }
    if let Some(problem) = markers::problem(config, storage, call).await {
        return Some(format!("The tool was not run: {problem}"));
    }
    if !may_save(call) {
        return None;
    }
    let problem = match pages::problem(config, storage, call).await {
        Some(problem) => problem,
        None if has_placeholder(config, Arguments::Parsed(call.arguments())) => format!(
            "the arguments contain {REDACTED}, which stands for a secret that you were not shown, so saving them would \
             destroy it. Leave that value out, or use a tool that changes only a part."
        ),
        None => names::problem(config, storage, call).await?,
    };
    is_first_attempt(storage, call).await.then(|| {
        format!("The tool was not run: {problem} If you do mean to send exactly this, make the same call again.")
    })
}

/// Takes note of the attempt, so that the same call goes through the next time.
async fn is_first_attempt(storage: &Storage, call: &ToolCall) -> bool {
    let mut arguments = call.arguments().clone();
    arguments.sort_all_objects();
    let spelled = serde_json::json!([call.caller().id(), call.name(), arguments]).to_string();
    let digest = Sha256::digest(spelled).iter().fold("refused ".to_owned(), |key, byte| format!("{key}{byte:02x}"));
    if storage.recent.has_refused(&digest) || recall_one(storage, call, &digest).await.is_some() {
        return false;
    }
    storage.recent.add_refusal(digest.clone());
    with_deadline(DEADLINE, storage.remember(call.caller(), vec![(digest, "once".to_owned())])).await;
    true
}

/// The notes under `keys`, or none at all if the store does not answer soon.
async fn recall(storage: &Storage, call: &ToolCall, keys: &[String]) -> Vec<Option<String>> {
    with_deadline(DEADLINE, storage.recall(call.caller(), keys)).await.and_then(Result::ok).unwrap_or_default()
}

async fn recall_one(storage: &Storage, call: &ToolCall, key: &str) -> Option<String> {
    recall(storage, call, &[key.to_owned()]).await.pop()?
}
