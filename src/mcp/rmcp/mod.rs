//! Shapes a server that is written with `rmcp`.
