//! The `toolshape` command.

fn main() {}
