//! Requests to stop.

use std::io;

/// Starts listening at once. The future gives the exit status that a shell would report for the signal.
#[cfg(unix)]
pub(crate) fn stop() -> io::Result<impl Future<Output = u8>> {
    use tokio::signal::unix::{SignalKind, signal};

    let kinds = [SignalKind::hangup(), SignalKind::interrupt(), SignalKind::quit(), SignalKind::terminate()];
    let listeners = kinds.into_iter().map(|kind| {
        let mut signal = signal(kind)?;
        Ok(Box::pin(async move { signal.recv().await.map_or(0, |()| 128 + kind.as_raw_value() as u8) }))
    });
    let first = futures_util::future::select_all(listeners.collect::<io::Result<Vec<_>>>()?);
    Ok(async { first.await.0 })
}

/// Starts listening at once. The future gives the exit status that a shell would report for the signal.
#[cfg(windows)]
pub(crate) fn stop() -> io::Result<impl Future<Output = u8>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { interrupt.recv().await.map_or(0, |()| 130) })
}
