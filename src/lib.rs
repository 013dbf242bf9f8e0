#![doc = include_str!("../README.md")]

mod call;
mod config;
mod json;
pub mod layer;
mod limits;
pub mod mcp;
pub mod measure;
mod name_cache;
mod nearest;
pub mod store;
mod template;
mod text;
mod tokens;
mod view;

pub use call::{Block, Caller, Catalog, Page, Tool, ToolCall, ToolError, ToolResult};
pub use config::{Client, Config, ConfigError, Format, Names, Phrase, Rendering, Resolver, StoreConfig, ToolConfig};
pub use json::{JsonPath, PathError};
pub use layer::ShapeLayer;
pub use text::Text;
pub use tokens::*;
