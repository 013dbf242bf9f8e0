//! Measures what tools cost.
