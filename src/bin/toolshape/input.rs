//! Files, or standard input.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use anyhow::Context;

/// Gives `read` the file at `path`, or standard input for `-`. An error names the file.
pub(crate) fn with_reader<T>(path: &Path, read: impl FnOnce(&mut dyn Read) -> io::Result<T>) -> anyhow::Result<T> {
    if path == Path::new("-") {
        read(&mut io::stdin().lock()).context("standard input")
    } else {
        File::open(path).and_then(|mut file| read(&mut file)).with_context(|| path.display().to_string())
    }
}

/// All of a file but the mark that Windows editors put first.
pub(crate) fn read_without_bom(mut reader: impl Read) -> io::Result<Vec<u8>> {
    const BOM: &[u8] = "\u{feff}".as_bytes();
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes)?;
    bytes.drain(..if bytes.starts_with(BOM) { BOM.len() } else { 0 });
    Ok(bytes)
}
