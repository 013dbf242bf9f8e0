//! The tower layers. [`ShapeLayer`] stacks them all, and each is useful alone.
//!
//! # Order
//!
//! ```text
//! transport → Usage → Override → Pagination → Budget → Enrich → Format → ErrorHint → handler
//! ```
//!
//! The layers from Pagination to ErrorHint do not each rewrite the result. They add to a plan that travels outward with
//! the handler's own bytes, and the outermost of them renders it once. So any of them can be left out, but Pagination,
//! which renders wherever it stands, belongs outside the other four.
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
mod overrides;
mod pagination;
mod schema;
mod shape;
mod stage;
mod usage;
mod user_layers;

pub use budget::{Budget, BudgetLayer};
pub use enrich::{Enrich, EnrichLayer};
pub use error_hint::{ErrorHint, ErrorHintLayer, Teaching};
pub use format::{Format, FormatLayer};
pub use overrides::{Override, OverrideLayer};
pub use pagination::{Authorize, Pagination, PaginationLayer};
pub use shape::{Shape, ShapeLayer};
pub(crate) use stage::take_ready;
pub use stage::{ResponseFuture, ToolService};
pub use usage::{CallUsage, Cost, Observe, Outcome, Usage, UsageLayer};
pub(crate) use usage::{Exchange, Tap};
pub use user_layers::{Next, UserLayer};
