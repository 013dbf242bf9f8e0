//! What travels through the layers: a call inward, a result outward, and the definitions of the tools.

mod arguments;
mod catalog;
mod dialect;
mod request;
mod result;
mod tool;

pub(crate) use arguments::{Arguments, each_string};
pub use catalog::Catalog;
pub use dialect::Dialect;
pub use request::{Caller, ToolCall};
pub use result::{Block, Page, ToolResult};
pub use tool::{Tool, ToolError};
