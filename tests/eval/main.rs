//! `toolshape eval`, against a scripted model and an MCP server, both on loopback.
#![cfg(feature = "cli")]

#[path = "../measure/chromium.rs"]
mod chromium;
mod example;
mod html;
mod limits;
mod model;
mod providers;
mod results;
mod saving;
mod server;
mod setup;
mod tools;
