//! Adapters between the Model Context Protocol and the layers.

#[cfg(feature = "rmcp")]
pub mod rmcp;

pub mod caller;
