//! The proxy between official clients, agent frameworks and servers, and two proxies on one Redis. `.ci/real-parts` installs them.
#![cfg(all(feature = "cli", unix))]

mod clients;
mod frameworks;
#[path = "../proxy/messages.rs"]
mod messages;
#[path = "../http/process.rs"]
mod process;
#[path = "../support/redis_server.rs"]
mod redis_server;
mod replicas;
mod servers;
#[path = "../http/site.rs"]
mod site;
