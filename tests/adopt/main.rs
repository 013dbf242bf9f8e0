//! Putting the command in front of a user's servers: installing it, remote servers, and the files that it reads.
#![cfg(feature = "cli")]

mod files;
mod install;
#[path = "../proxy/messages.rs"]
mod messages;
#[path = "../http/process.rs"]
mod process;
mod remote;
#[path = "../http/site.rs"]
mod site;
mod user;
