//! Keeps long work off the async threads, and long waits short.

use std::{future::Future, num::NonZeroUsize, pin::pin, sync::LazyLock, thread, time::Duration};

use futures_util::future::poll_immediate;
use tokio::{runtime::Handle, sync::Semaphore};

/// One job for each core bounds the memory that indexes and views take at once.
static JOBS: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(thread::available_parallelism().map_or(1, NonZeroUsize::get).max(2)));

/// Runs `work` on a blocking thread if it `is_long` and there is a tokio runtime, and else in place.
pub(crate) async fn offload<T: Send + 'static>(is_long: bool, work: impl FnOnce() -> T + Send + 'static) -> T {
    let Some(runtime) = is_long.then(Handle::try_current).and_then(Result::ok) else { return work() };
    // The job holds the permit, since it goes on even if the call is cancelled.
    let permit = JOBS.acquire().await;
    match runtime.spawn_blocking(move || (work(), drop(permit))).await {
        Ok((value, ())) => value,
        Err(error) => match error.try_into_panic() {
            Ok(panic) => std::panic::resume_unwind(panic),
            // The runtime is shutting down, and is about to drop this future.
            Err(_) => std::future::pending().await,
        },
    }
}

/// `None` if `future` takes longer. One that is ready at once needs no timer, and so no tokio runtime.
pub(crate) async fn with_deadline<T>(deadline: Duration, future: impl Future<Output = T>) -> Option<T> {
    let mut future = pin!(future);
    match poll_immediate(&mut future).await {
        Some(value) => Some(value),
        None => tokio::time::timeout(deadline, future).await.ok(),
    }
}
