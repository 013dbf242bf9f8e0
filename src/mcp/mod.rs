//! Adapters between the Model Context Protocol and the layers.
//!
//! | the server is | use |
//! | --- | --- |
//! | an rmcp `ServerHandler` | `mcp::rmcp` (feature `rmcp`) |
//! | any tower service of HTTP requests | `mcp::http` (feature `http`) |
//! | any other server on standard input and output | [`ShapeLayer::stdio`](crate::ShapeLayer::stdio) |
//! | at the other end of two pipes | [`stdio::Relay`] |
//! | at a URL | `mcp::http::Remote` behind a [`stdio::Relay`] (feature `http`) |
//!
//! These only frame messages. What becomes of a message is the same for all of them.

#[cfg(feature = "http")]
pub mod http;
#[cfg(feature = "rmcp")]
pub mod rmcp;

pub mod caller;
mod limits;
mod message;
pub mod result;
mod session;
pub mod stdio;
