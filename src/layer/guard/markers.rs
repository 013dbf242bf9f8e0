//! A clipped value ends in a marker, which proves itself. The store only adds where the whole value is.

use serde::{Deserialize, Serialize};

use super::{DEADLINE, recall_one};
use crate::{
    Config, ToolCall,
    call::each_string,
    layer::{reader_name, storage::Storage},
    offload::with_deadline,
    store::{Cursor, EntryId},
    view::{Marker, Position},
};

/// A longer path would crowd the error.
const LONGEST_PATH: usize = 200;

/// Where the whole value is: its entry, its part, and its offset in that.
#[derive(Serialize, Deserialize)]
struct Location(EntryId, usize, u32);

/// The notes for the markers on a page, each with its part, of the result that is stored as `origin`.
pub(in crate::layer) fn notes(
    origin: EntryId,
    markers: impl Iterator<Item = (usize, Marker)>,
) -> impl Iterator<Item = (String, String)> {
    markers.map(move |(part, marker)| {
        (marker.to_string(), serde_json::to_string(&Location(origin, part, marker.source)).unwrap_or_default())
    })
}

pub(super) async fn problem(config: &Config, storage: &Storage, call: &ToolCall) -> Option<String> {
    let mut marker = None;
    each_string(call.arguments(), &mut |text| marker = marker.or_else(|| Marker::find_all(text).next()));
    let marker = marker?;
    let read = match with_deadline(DEADLINE, read_call(config, storage, call, marker)).await.flatten() {
        Some(read) => format!("Read the whole value with {read}"),
        None => r#"Fetch the whole value again with "response_format":"detailed""#.to_owned(),
    };
    Some(format!(
        "the arguments contain {marker}, which marks a value that the concise view clipped, so saving it would lose \
         the rest. {read}, then call again without the marker."
    ))
}

async fn read_call(config: &Config, storage: &Storage, call: &ToolCall, marker: &str) -> Option<String> {
    let Location(origin, part, offset) = serde_json::from_str(&recall_one(storage, call, marker).await?).ok()?;
    let entry = storage.open(call, origin).await.ok()??;
    let path = entry.view.parts.get(part)?.clone().parsed().document?.root().path_to(offset as usize);
    let cursor = Cursor { id: origin, position: Position::default(), is_exact: true };
    let arguments = serde_json::json!({"cursor": cursor.to_string(), "select": path});
    (path.len() <= LONGEST_PATH).then(|| format!("{} {arguments}", reader_name::shown(config, call)))
}
