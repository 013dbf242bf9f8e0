//! Adapters between the Model Context Protocol and the layers.
//!
//! | the server is | use |
//! | --- | --- |
//! | an rmcp `ServerHandler` | `mcp::rmcp` (feature `rmcp`) |
//! | any tower service of HTTP requests | `mcp::http` (feature `http`) |
//! | at the other end of two pipes | [`stdio`] |

#[cfg(feature = "http")]
pub mod http;
#[cfg(feature = "rmcp")]
pub mod rmcp;

pub mod caller;
mod limits;
mod message;
mod peer;
pub mod result;
pub mod stdio;
mod task;
