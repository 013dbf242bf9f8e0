//! Requests to stop.

use std::io;

#[cfg(unix)]
use tokio::signal::unix::{SignalKind, signal};

/// A shell reports a process that a signal ended as this plus the signal's number.
pub(crate) const SIGNAL_STATUS: u8 = 128;

/// Starts listening at once. The future gives the exit status that a shell would report for the signal.
#[cfg(unix)]
pub(crate) fn stop() -> io::Result<impl Future<Output = u8>> {
    // Listening for a hang-up that is ignored would undo `nohup`, for us and for the server.
    let hangup = (!is_hangup_ignored()).then(SignalKind::hangup);
    let kinds = [SignalKind::interrupt(), SignalKind::quit(), SignalKind::terminate()].into_iter().chain(hangup);
    let listeners = kinds.map(|kind| {
        let mut signal = signal(kind)?;
        Ok(Box::pin(async move { signal.recv().await.map_or(0, |()| SIGNAL_STATUS + kind.as_raw_value() as u8) }))
    });
    let first = futures_util::future::select_all(listeners.collect::<io::Result<Vec<_>>>()?);
    Ok(async { first.await.0 })
}

/// Only Linux tells, so elsewhere it is taken to be.
#[cfg(unix)]
fn is_hangup_ignored() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    // The mask has a bit for each signal, and they count from 1.
    mask.is_none_or(|mask| mask >> (SignalKind::hangup().as_raw_value() - 1) & 1 == 1)
}

/// Starts listening at once. The future gives the exit status that a shell would report for the signal.
#[cfg(windows)]
pub(crate) fn stop() -> io::Result<impl Future<Output = u8>> {
    const INTERRUPT: u8 = 2;
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { interrupt.recv().await.map_or(0, |()| SIGNAL_STATUS + INTERRUPT) })
}
