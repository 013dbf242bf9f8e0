//! Requests to stop.

use std::io;

#[cfg(unix)]
use tokio::signal::unix::{SignalKind, signal};

/// A shell reports a process that a signal ended as this plus the signal's number.
pub(crate) const SIGNAL_STATUS: u8 = 128;

/// Starts listening at once. The future gives the exit status that a shell would report for the signal.
#[cfg(unix)]
pub(crate) fn stop() -> io::Result<impl Future<Output = u8>> {
    let kinds = [SignalKind::hangup(), SignalKind::interrupt(), SignalKind::quit(), SignalKind::terminate()];
    let ignored = ignored_signals();
    // Listening for an ignored signal would undo `nohup`, for us and for the server.
    let listeners =
        kinds.into_iter().filter(|kind| *kind == SignalKind::terminate() || ignored & bit(*kind) == 0).map(|kind| {
            let mut signal = signal(kind)?;
            Ok(Box::pin(async move { signal.recv().await.map_or(0, |()| SIGNAL_STATUS + kind.as_raw_value() as u8) }))
        });
    let first = futures_util::future::select_all(listeners.collect::<io::Result<Vec<_>>>()?);
    Ok(async { first.await.0 })
}

#[cfg(unix)]
fn bit(kind: SignalKind) -> u64 {
    1 << (kind.as_raw_value() - 1)
}

/// The signals that we were started with ignored. Only Linux tells, so elsewhere a hang-up is never listened for.
#[cfg(unix)]
fn ignored_signals() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.unwrap_or(bit(SignalKind::hangup()))
}

/// Starts listening at once. The future gives the exit status that a shell would report for the signal.
#[cfg(windows)]
pub(crate) fn stop() -> io::Result<impl Future<Output = u8>> {
    const INTERRUPT: u8 = 2;
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { interrupt.recv().await.map_or(0, |()| SIGNAL_STATUS + INTERRUPT) })
}
