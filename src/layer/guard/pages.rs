//! A cut page or a concise view is known again by its fingerprint.

use serde::{Deserialize, Serialize};

use super::{DEADLINE, recall_one};
use crate::{
    Config, ToolCall,
    call::Arguments,
    layer::{reader_name, storage::Storage},
    limits,
    offload::{offload, with_deadline},
    store::{Cursor, EntryId},
    view::{Fingerprint, Position, Sent},
};

/// The key of a caller's one note, which has a line for each page, the latest first.
const KEY: &str = "pages shown";

/// How many pages that note holds. So many full ones are more than a model's context.
const PAGES_NOTED: usize = 32;

/// A page, and the entry that has all of what it came from.
#[derive(Serialize, Deserialize)]
struct Shown(Fingerprint, Option<EntryId>);

/// The caller's note with these `pages` added, which are parts of the entry `whole`.
pub(in crate::layer) async fn note(
    storage: &Storage,
    call: &ToolCall,
    pages: Vec<Fingerprint>,
    whole: Option<EntryId>,
) -> Option<(String, String)> {
    pages.iter().for_each(|page| storage.recent.add_page(page.clone()));
    // A result that was not stored leaves nothing in the store, which may also be down.
    whole.filter(|_| !pages.is_empty())?;
    let added: Vec<_> = pages.into_iter().filter_map(|page| serde_json::to_string(&Shown(page, whole)).ok()).collect();
    let earlier = recall_one(storage, call, KEY).await.unwrap_or_default();
    let kept = lines(&earlier).filter(|line| !added.iter().any(|new| new == line));
    let lines: Vec<_> = added.iter().map(String::as_str).chain(kept).take(PAGES_NOTED).collect();
    Some((KEY.to_owned(), lines.join("\n")))
}

/// The note is long and is split for every page, and this is faster than [`str::lines`].
fn lines(note: &str) -> impl Iterator<Item = &str> {
    let ends = memchr::memchr_iter(b'\n', note.as_bytes()).chain([note.len()]);
    ends.scan(0, |start, end| Some(&note[std::mem::replace(start, end + 1)..end])).filter(|line| !line.is_empty())
}

pub(super) fn may_hold(arguments: Arguments<'_>) -> bool {
    arguments.bytes() >= Fingerprint::SMALLEST_BYTES
}

pub(super) async fn problem(config: &Config, storage: &Storage, call: &ToolCall) -> Option<String> {
    let bytes = Arguments::Parsed(call.arguments()).bytes();
    if bytes < Fingerprint::SMALLEST_BYTES {
        return None;
    }
    let note = recall_one(storage, call, KEY).await.unwrap_or_default();
    if note.is_empty() && storage.recent.is_empty() {
        return None;
    }
    let arguments = call.clone();
    let sent = offload(bytes > limits::INLINE_QUERY_BYTES, move || Sent::new(arguments.arguments())).await;
    let mut noted = lines(&note).filter_map(|line| serde_json::from_str::<Shown>(line).ok());
    let whole = match noted.find(|Shown(page, _)| page.stands_in_for_whole(&sent)) {
        Some(Shown(_, whole)) => whole,
        None if storage.recent.has_page(|page| page.stands_in_for_whole(&sent)) => None,
        None => return None,
    };
    let read = match with_deadline(DEADLINE, read_call(config, storage, call, whole)).await.flatten() {
        Some(read) => format!("Read all of it with {read} and the pages after that"),
        None => r#"Fetch it again with "response_format":"detailed", read all its pages"#.to_owned(),
    };
    Some(format!(
        "the arguments hold one page or the concise view of an earlier result, and not the whole, so saving them \
         would lose the rest. {read}, and send the whole. Or use a tool that changes only a part."
    ))
}

async fn read_call(config: &Config, storage: &Storage, call: &ToolCall, whole: Option<EntryId>) -> Option<String> {
    let id = whole?;
    storage.open(call, id).await.ok()??;
    let cursor = Cursor { id, position: Position::default(), is_exact: true };
    Some(format!(r#"{} {{"cursor":"{cursor}"}}"#, reader_name::shown(config, call)))
}
