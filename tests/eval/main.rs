//! `toolshape eval`, against a scripted model and an MCP server, both on loopback.
#![cfg(feature = "cli")]

#[path = "../measure/chromium.rs"]
mod chromium;
mod html;
mod limits;
mod model;
mod providers;
mod real;
mod results;
mod saving;
mod server;
mod setup;
mod tools;
