//! Refuses a call that would save a clipped value over the real one.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Library, read, strings};
use crate::{
    Caller, Config, ToolCall, ToolResult,
    store::{Cursor, EntryId},
    view::{Marker, Position},
};

/// Where the whole value is.
#[derive(Serialize, Deserialize)]
struct Whereabouts(Option<EntryId>, usize, u32);

/// Notes the markers on a page, each with its part, for a result that is stored as `origin` or not at all.
pub(in crate::layer) async fn issue(
    library: &Library,
    caller: &Caller,
    origin: Option<EntryId>,
    markers: Vec<(usize, Marker)>,
) {
    let note = |(part, marker): (usize, Marker)| {
        (marker.to_string(), serde_json::to_string(&Whereabouts(origin, part, marker.source)).unwrap_or_default())
    };
    // A failure is logged, and must not cost the page.
    drop(library.remember(caller, markers.into_iter().map(note).collect()).await);
}

/// Whatever in the arguments has the form of a marker. `read_result` saves nothing, so it may be sent any.
pub(super) fn lookalikes(config: &Config, call: &ToolCall) -> Vec<String> {
    let mut found = BTreeSet::new();
    strings(call.arguments(), &mut |text| found.extend(Marker::lookalikes(text).map(String::from)));
    if found.is_empty() || read::is_called(config, call) { Vec::new() } else { found.into_iter().collect() }
}

pub(super) async fn refusal(
    config: &Config,
    library: &Library,
    call: &ToolCall,
    markers: &[String],
) -> Option<ToolResult> {
    // With the store down a marker cannot be told from a lookalike, and a retry costs less than lost text.
    let notes = library.recall(call.caller(), markers).await.unwrap_or_else(|_| vec![Some(String::new())]);
    let (marker, note) = markers.iter().zip(notes).find_map(|(marker, note)| Some((marker, note?)))?;
    let read = match read_call(config, library, call, &note).await {
        Some(read) => format!("Read the whole value with {read}"),
        None => r#"Fetch the whole value again with "response_format":"detailed""#.to_owned(),
    };
    Some(ToolResult::error(format!(
        "The tool was not run: the arguments contain {marker}, which marks a value that the concise view clipped, so \
         saving it would lose the rest. {read}, then call again without the marker."
    )))
}

async fn read_call(config: &Config, library: &Library, call: &ToolCall, note: &str) -> Option<String> {
    const LONGEST_PATH: usize = 200;
    let Whereabouts(origin, part, offset) = serde_json::from_str(note).ok()?;
    let entry = library.open(call, origin?).await.ok()??;
    let path = entry.view.parts.get(part)?.clone().parsed().document?.root().path_to(offset as usize);
    let cursor = Cursor { id: origin?, position: Position::default(), is_exact: true };
    let arguments = serde_json::json!({"cursor": cursor.to_string(), "select": path});
    (path.len() <= LONGEST_PATH).then(|| format!("{} {arguments}", read::shown_name(config, call)))
}
