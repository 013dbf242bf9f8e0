//! What a session tells a transport to do with a request and its reply.

use std::{future::Future, panic::AssertUnwindSafe};

use futures_util::{FutureExt, future::BoxFuture};

use crate::mcp::message::{self, INTERNAL_ERROR, Message};

/// What to do with a client's request.
pub(in crate::mcp) enum Step {
    /// Reply with this. The server never sees the request.
    Answer(String),
    /// Send the request on, or its `replacement`.
    Forward { replacement: Option<String>, finish: Option<Finish>, early_answer: Option<EarlyAnswer> },
}

impl Step {
    pub(super) fn unchanged(finish: Option<Finish>) -> Self {
        Self::Forward { replacement: None, finish, early_answer: None }
    }
}

/// The answer of a user's layer that does not wait for the server, such as a timeout.
///
/// The transport polls it while the server has the request. It gives `None` once the [`Finish`] has run or is dropped.
pub(in crate::mcp) type EarlyAnswer = BoxFuture<'static, Option<String>>;

/// The rest of a request's handling. It turns the reply into its replacement, or into `None` to leave it as it is.
pub(in crate::mcp) struct Finish {
    rest: Box<dyn FnOnce(Message) -> BoxFuture<'static, Option<String>> + Send>,
    is_required: bool,
    restarted: Option<Box<Finish>>,
}

impl Finish {
    pub(super) fn new<F: Future<Output = Option<String>> + Send + 'static>(
        rest: impl FnOnce(Message) -> F + Send + 'static,
    ) -> Self {
        Self { rest: Box::new(|reply| rest(reply).boxed()), is_required: false, restarted: None }
    }

    pub(super) fn required_if(self, is_required: bool) -> Self {
        Self { is_required, ..self }
    }

    pub(super) fn with_restarted(self, restarted: Self) -> Self {
        Self { restarted: Some(Box::new(restarted)), ..self }
    }

    /// Whether the reply must not reach the client without this, since a layer may have to keep something from it.
    pub(in crate::mcp) fn is_required(&self) -> bool {
        self.is_required
    }

    /// A stand-in that starts the layers anew, if this one holds a user's layers in mid-call.
    ///
    /// Those may hold a permit, so they must not be kept for a reply that may never come.
    #[cfg_attr(not(feature = "http"), expect(dead_code, reason = "only HTTP streams are resumed"))]
    pub(in crate::mcp) fn take_restarted(&mut self) -> Option<Self> {
        self.restarted.take().map(|restarted| *restarted)
    }

    /// After a panic the reply goes on as it came, unless this is required.
    pub(in crate::mcp) fn run(self, reply: Message) -> BoxFuture<'static, Option<String>> {
        let id = self.is_required.then(|| reply.reply_id());
        let after_panic = move |_| Some(message::failure(id?.as_ref(), INTERNAL_ERROR, "a layer panicked"));
        AssertUnwindSafe((self.rest)(reply)).catch_unwind().map(|end| end.unwrap_or_else(after_panic)).boxed()
    }
}
