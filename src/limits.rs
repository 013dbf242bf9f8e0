//! The defaults and limits that `docs/limits.md` states.

use std::time::Duration;

pub(crate) const DEFAULT_TOKENS: usize = 10_000;
pub(crate) const DEFAULT_BYTES: usize = 38_000;
pub(crate) const SMALLEST_TOKENS: usize = 200;
pub(crate) const SMALLEST_BYTES: usize = 800;

/// A notice takes at most this many tokens and bytes, and at most 40% of the budget.
pub(crate) const NOTICE_TOKENS: usize = 150;
pub(crate) const NOTICE_BYTES: usize = 700;

/// JSON that nests deeper is paged as text.
pub(crate) const NESTING: usize = 200;

/// Larger JSON gets no built-in concise view if its values are tiny.
pub(crate) const DENSE_BYTES: usize = 4 << 20;

/// Indexes and concise views are written into a buffer of up to this size that each thread keeps, and then copied.
/// Shrinking a buffer of their own instead would leave a full store riddled with holes that nothing fits.
pub(crate) const SCRATCH_BYTES: usize = 2 << 20;

/// A page holds at most this many blocks, however short they are.
pub(crate) const BLOCKS_A_PAGE: usize = 1_000;

/// At most this many ids of one kind are looked up for a page. The rest stay as they are.
pub(crate) const IDS_A_PAGE: usize = 1_000;

/// Work on more text than this leaves the async threads.
pub(crate) const INLINE_BYTES: usize = 2 << 20;
/// The same for work that is far slower for each byte.
pub(crate) const INLINE_QUERY_BYTES: usize = 16 << 10;

pub(crate) const STORE_BYTES: usize = 256 << 20;
pub(crate) const STORE_IDLE: Duration = Duration::from_secs(30 * 60);
pub(crate) const STORE_LIFETIME: Duration = Duration::from_secs(2 * 60 * 60);

/// How long a store may take to answer before it counts as down.
pub(crate) const STORE_DEADLINE: Duration = Duration::from_secs(30);

/// The memory for issued markers and aliases, and how long they are kept: a conversation outlasts a cursor.
pub(crate) const NOTE_BYTES: usize = 16 << 20;
pub(crate) const NOTE_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
