//! Tower layers between an LLM tool's handler and its transport. Every result fits a token budget, stays valid, and
//! loses nothing: a notice says what a page leaves out, and a cursor reaches the rest.
//!
//! ```
//! use std::convert::Infallible;
//! use serde_json::json;
//! use toolshape::{ShapeLayer, Tokenizer, ToolCall, ToolResult};
//! use tower::{ServiceBuilder, ServiceExt};
//!
//! async fn handler(_: ToolCall) -> Result<ToolResult, Infallible> {
//!     Ok(ToolResult::json(&Vec::from_iter((0..50_000).map(|id| json!({"id": id, "state": "open"})))))
//! }
//!
//! # #[tokio::main] async fn main() -> Result<(), Infallible> {
//! let service = ServiceBuilder::new().layer(ShapeLayer::default()).service_fn(handler);
//! let page = service.oneshot(ToolCall::new("list_issues", json!({}))).await?;
//! assert!(page.texts().map(|text| Tokenizer::o200k().count(text)).sum::<usize>() <= 10_000);
//! assert!(page.notice().unwrap().contains("read_result"));
//! # Ok(()) }
//! ```
//!
//! | to | start at |
//! | --- | --- |
//! | shape any tower service | [`ShapeLayer`], or its parts in [`layer`] |
//! | add layers of your own | [`ShapeLayer::inside`], [`ShapeLayer::outside`] |
//! | use OpenAI's or Anthropic's definitions | [`Tool`], [`Dialect`] |
//! | shape an MCP server | [`mcp`] |
//! | set budgets, rules and names | [`Config`] |
//! | share cursors between replicas | [`store`] |
//! | record calls | [`measure`] |
//! | count tokens | [`Tokenizer`] |
//!
//! The manual is in the repository's `docs/` folder, and starts at `guide.md`.

mod call;
mod config;
mod json;
pub mod layer;
mod lazy_regex;
mod limits;
pub mod mcp;
pub mod measure;
mod name_cache;
mod nearest;
mod offload;
pub mod store;
mod template;
mod text;
mod view;

pub use call::{Block, Caller, Catalog, Dialect, Page, Tool, ToolCall, ToolError, ToolResult};
pub use config::{
    Client, Config, ConfigError, Format, Names, Phrase, Redaction, Rendering, Resolver, StoreConfig, ToolConfig,
};
pub use json::{JsonPath, PathError};
pub use layer::ShapeLayer;
pub use text::Text;
pub use toolshape_tokens::{CountTokens, Counter, Tokenizer, UnknownTokenizer};

/// Runs the manual's Rust blocks as tests.
#[cfg(all(doctest, feature = "rmcp", feature = "http"))]
#[doc = include_str!("../docs/configuration.md")]
#[doc = include_str!("../docs/counter.md")]
#[doc = include_str!("../docs/errors.md")]
#[doc = include_str!("../docs/layers.md")]
#[doc = include_str!("../docs/names.md")]
#[doc = include_str!("../docs/security.md")]
#[doc = include_str!("../docs/tuning.md")]
#[doc = include_str!("../docs/wrapping.md")]
#[doc = include_str!("../README.md")]
struct Manual;
