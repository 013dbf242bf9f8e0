//! The HTTP layer, alone and as `toolshape proxy --listen`.
#![cfg(feature = "http")]

#[cfg(feature = "cli")]
mod command;
mod layer;
#[path = "../proxy/messages.rs"]
mod messages;
#[cfg(feature = "cli")]
mod process;
mod site;
mod streams;
