//! The counter beside its peers.

fn main() {}
