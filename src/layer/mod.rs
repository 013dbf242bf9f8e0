//! The tower layers. [`ShapeLayer`] stacks them all, and each is useful alone.
//!
//! # Order
//!
//! ```text
//! transport → yours → Usage → Override → Pagination → Budget → Enrich → Format → ErrorHint → Redact → yours → handler
//! ```
//!
//! The layers from Pagination to ErrorHint do not each rewrite the result. Each adds a step to a plan, which Pagination,
//! or else the outermost of them, carries out once. So they work in any order, with any of them left out, and with
//! layers of your own between them. Redact must stand inside them. `docs/layers.md` has the details.
//!
//! # Definitions
//!
//! A layer that changes what a tool takes or returns has an `advertise` method, which changes its definition to match.
//! The adapters in [`mcp`](crate::mcp) apply those to `tools/list`.

mod budget;
mod deliver;
mod enrich;
mod error_hint;
mod format;
mod guard;
mod overrides;
mod pagination;
mod planning;
mod reader_name;
mod recent;
mod redact;
mod schema;
mod service;
mod shape;
mod short_ids;
mod stack;
mod storage;
mod usage;
mod user_layers;

pub use budget::{Budget, BudgetLayer};
pub use enrich::{Enrich, EnrichLayer};
pub use error_hint::{ErrorHint, ErrorHintLayer, Teaching};
pub use format::{Format, FormatLayer};
pub use overrides::{Override, OverrideLayer};
pub use pagination::{Pagination, PaginationLayer};
pub use redact::{Redact, RedactLayer};
pub(crate) use schema::pruned;
#[cfg(feature = "http")]
pub(crate) use service::take_ready;
pub use service::{ResponseFuture, ToolService};
pub use shape::{Shape, ShapeFuture, ShapeLayer};
pub use storage::Authorize;
pub use usage::{CallUsage, Cost, Observe, Outcome, Usage, UsageLayer};
pub(crate) use usage::{Exchange, Tap};
pub use user_layers::{Next, UserLayer};
