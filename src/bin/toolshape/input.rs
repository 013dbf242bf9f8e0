//! Files, or standard input.

#[path = "../../config/load/decode.rs"]
mod decode;

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use anyhow::Context;

pub(crate) use self::decode::{Decoded, read_text};

/// Gives `read` the bytes of the file at `path`, or of standard input for `-`. An error names the file.
pub(crate) fn with_reader<T>(path: &Path, read: impl FnOnce(&mut dyn Read) -> io::Result<T>) -> anyhow::Result<T> {
    if path == Path::new("-") {
        read(&mut io::stdin().lock()).context("standard input")
    } else {
        File::open(path).and_then(|mut file| read(&mut file)).with_context(|| path.display().to_string())
    }
}

/// The text of the file at `path`, or of standard input for `-`.
pub(crate) fn read(path: &Path) -> anyhow::Result<String> {
    with_reader(path, |reader| read_text(reader))
}
