//! A runtime for each core.
//!
//! A request passes between two tasks, those of the client's connection and of the upstream's. On one thread, neither
//! has to wake another core.

use std::{future::pending, io, num::NonZeroUsize, thread};

use tokio::runtime::{Builder, Handle};

/// The runtimes run until the process ends.
pub(super) fn start() -> io::Result<Vec<Handle>> {
    let start_one = |_| {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let handle = runtime.handle().clone();
        thread::Builder::new().name("toolshape-http".to_owned()).spawn(move || runtime.block_on(pending::<()>()))?;
        Ok(handle)
    };
    (0..thread::available_parallelism().map_or(1, NonZeroUsize::get)).map(start_one).collect()
}
