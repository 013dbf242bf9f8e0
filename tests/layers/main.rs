//! The layers, driven as a tower service.

mod concise;
mod config;
mod definitions;
mod expansion;
mod formats;
mod generate;
mod guard;
mod names;
mod notices;
mod pages;
mod promises;
mod services;
mod support;
mod tree;
