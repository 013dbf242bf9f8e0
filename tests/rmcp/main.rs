//! A wrapped rmcp server, called by rmcp's client over a pipe, and through rmcp's streamable HTTP service.

#![cfg(feature = "rmcp")]

mod fixture;
mod http;
mod pipe;
mod structured;
