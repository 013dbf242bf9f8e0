//! The limits that `docs/limits.md` states.

use std::{num::NonZeroUsize, time::Duration};

/// Holds a result of 256 MB that is escaped, and repeated as structured content.
pub(super) const MESSAGE_BYTES: usize = 1 << 30;

/// The layers read a call's arguments as a tree, which takes dozens of times the memory of a list of small numbers.
pub(super) const REQUEST_VALUES: usize = 1_000_000;

/// A client may await this many replies at once.
pub(super) const REQUESTS_IN_FLIGHT: usize = 1_024;

/// How long a call waits for the list of tools, and through how many pages that is followed.
pub(super) const LIST_DEADLINE: Duration = Duration::from_secs(10);
pub(super) const LIST_PAGES: usize = 1_000;

/// A list is fetched again at this age, since a stateless server has no way to say that it changed.
pub(super) const LIST_LIFETIME: Duration = Duration::from_secs(5 * 60);

/// It is fetched again at this age for a call of a tool that it lacks.
pub(super) const LIST_RECHECK: Duration = Duration::from_secs(5);

/// A list that the server refused is not asked for again for this long.
pub(super) const LIST_RETRY: Duration = Duration::from_secs(30);

/// This many distinct definitions are shared between the sessions that were listed them.
pub(super) const SHARED_TOOLS: NonZeroUsize = NonZeroUsize::new(4_096).unwrap();

/// After the client's input ends: how long the server has to reply, and then to end its output.
pub(super) const LAST_REPLIES: Duration = Duration::from_secs(5);
pub(super) const LAST_OUTPUT: Duration = Duration::from_secs(2);

/// A longer array is not taken for a batch.
pub(super) const BATCH_MESSAGES: usize = 16 * REQUESTS_IN_FLIGHT;

#[cfg(feature = "http")]
pub(super) mod http {
    /// Requests come from the network, where anyone may send many at once.
    pub(crate) const REQUEST_BYTES: usize = 32 << 20;

    /// The lists of tools of this many callers or sessions are kept.
    pub(crate) const SESSIONS: super::NonZeroUsize = super::NonZeroUsize::new(4_096).unwrap();

    /// The memory for calls whose stream may be resumed, and what each takes beside its text.
    pub(crate) const RESUMABLE_BYTES: usize = 8 << 20;
    pub(crate) const RESUMABLE_OVERHEAD: usize = 4 << 10;
}
