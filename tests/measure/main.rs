//! Usage, recordings, and the commands that read them.

#[cfg(feature = "cli")]
mod chromium;
#[cfg(feature = "cli")]
mod command;
mod fields;
#[path = "../support/log.rs"]
mod log;
mod recorder;
mod traffic;
mod usage;
