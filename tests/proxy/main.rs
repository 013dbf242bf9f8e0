//! The stdio relay, over pipes in memory and as `toolshape proxy`.

mod calls;
#[cfg(all(feature = "cli", unix))]
mod command;
mod faults;
mod interleaving;
mod lists;
mod messages;
mod streams;
mod tasks;
mod wire;
