//! Lossless access to JSON text.
//!
//! A [`Document`] is the text plus an index of where its values lie, so numbers keep their spelling, objects their key
//! order and duplicate keys, and stepping over a value costs the same whatever its size.

mod children;
mod document;
mod keys;
mod node;
mod nodes;
mod object;
mod path;
mod scan;
mod spelling;
mod stops;
mod string;
mod tape;

pub(crate) use children::{Child, Children};
pub(crate) use document::Document;
pub(crate) use keys::Keys;
pub(crate) use node::{Kind, Node};
pub(crate) use nodes::{Nodes, NodesIter};
pub(crate) use object::Object;
pub use path::{JsonPath, PathError};
pub(crate) use scan::is_number;
pub(crate) use spelling::same_bytes;
pub(crate) use string::{push_plainly, quoted, spelled_chars, unescaped};
