//! Hears what the library logs on the test's own thread.

use std::{
    fmt,
    sync::{Arc, LazyLock, Mutex},
};

use tracing::{
    Dispatch, Event, Metadata, Subscriber, field::Field, level_filters::LevelFilter, span, subscriber::DefaultGuard,
};

/// While there is only one subscriber, tracing asks the thread that first reaches an event whether anyone wants it, and
/// keeps that answer. Another test's thread would say no, so this subscriber, which hears nothing, is always made first.
static DEAF: LazyLock<Dispatch> =
    LazyLock::new(|| Dispatch::new(Listener { level: LevelFilter::OFF, fields: Arc::default() }));

/// Listens until it is dropped.
pub(crate) struct Log {
    fields: Arc<Mutex<Vec<String>>>,
    _installed: DefaultGuard,
}

impl Log {
    pub(crate) fn listen(level: LevelFilter) -> Self {
        LazyLock::force(&DEAF);
        let fields = Arc::default();
        let installed = tracing::subscriber::set_default(Listener { level, fields: Arc::clone(&fields) });
        Self { fields, _installed: installed }
    }

    /// Each field of each event so far, as `name=value`.
    pub(crate) fn fields(&self) -> Vec<String> {
        self.fields.lock().unwrap().clone()
    }
}

struct Listener {
    level: LevelFilter,
    fields: Arc<Mutex<Vec<String>>>,
}

impl Subscriber for Listener {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        *metadata.level() <= self.level
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(self.level)
    }

    fn event(&self, event: &Event<'_>) {
        let mut fields = self.fields.lock().unwrap();
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| fields.push(format!("{field}={value:?}")));
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}

    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}

    fn enter(&self, _: &span::Id) {}

    fn exit(&self, _: &span::Id) {}
}
