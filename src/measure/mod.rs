//! Records calls, reads recordings, replays results, and tells where their tokens go.
//!
//! A recording is what `toolshape report` and `toolshape tune` [`replay`]. It is JSON Lines, and each line stands alone:
//!
//! ```text
//! {"toolshape":2,"tool":{"name":"search","inputSchema":{"type":"object"}}}
//! {"toolshape":2,"call":{"tool":"search","unix_ms":1767225600000,"micros":1830,"arguments":{},"page":{…},"result":{…}}}
//! {"toolshape":2,"read":{"tool":"search","unix_ms":1767225602000,"micros":95,"arguments":{…},"page":{…},"result":{…}}}
//! {"toolshape":2,"dropped":3}
//! ```
//!
//! `toolshape` is the format's version. The other key is the kind of [`Record`]. A `result` is MCP's `CallToolResult`,
//! and a `page` is a [`PageSummary`], or null if the model got the whole result. A call also has `client` if
//! that is known, and `for_program` if a program made it. Version 1 has none of these three, and is read too.
//!
//! ```
//! use std::{convert::Infallible, fs::File, io::BufReader};
//! use serde_json::json;
//! use toolshape::{ShapeLayer, ToolCall, ToolResult, measure::{Record, Recorder, Recording}};
//! use tower::{ServiceBuilder, ServiceExt};
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("calls.jsonl");
//! let recorder = Recorder::append(&path)?;
//! let shape = ShapeLayer::default().usage(|usage| usage.record(&recorder));
//! let greet = async |_: ToolCall| Ok::<_, Infallible>(ToolResult::text("Hello"));
//! ServiceBuilder::new().layer(shape).service_fn(greet).oneshot(ToolCall::new("greet", json!({}))).await?;
//! assert_eq!(recorder.flush(), 0);
//!
//! let mut records = Recording::new(BufReader::new(File::open(&path)?));
//! assert!(matches!(records.next(), Some(Ok(Record::Call(call))) if call.tool == "greet"));
//! # Ok(()) }
//! ```

mod fields;
mod line;
mod minify;
mod page_summary;
mod recorder;
mod recording;
mod replay;

pub use fields::{FieldCost, FieldCosts};
pub use minify::{definition_tokens, minified, prunable_tokens};
pub use page_summary::PageSummary;
pub use recorder::Recorder;
pub use recording::{Record, RecordedCall, Recording};
pub use replay::{Replay, replay};
