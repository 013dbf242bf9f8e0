//! The streaming token counter.
