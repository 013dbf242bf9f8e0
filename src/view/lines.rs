//! Line numbers and error lines of a long text, at the same cost anywhere in it.

use super::landmarks::{Genre, failures};

const BLOCK: usize = 16 << 10;

/// An offset in the first report of a failure in `text`.
pub(super) fn find_error(text: &[u8]) -> Option<usize> {
    failures::find(text, 0)
}

#[derive(Debug)]
pub(super) struct Lines {
    /// The line ends before each block.
    passed: Vec<usize>,
    /// The first error of each block that has one.
    errors: Vec<usize>,
    count: usize,
}

fn line_ends(bytes: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', bytes).count()
}

impl Lines {
    pub(super) fn new(text: &str) -> Self {
        let mut passed = vec![0];
        for block in text.as_bytes().chunks(BLOCK) {
            passed.push(passed[passed.len() - 1] + line_ends(block));
        }
        let count = passed[passed.len() - 1] + usize::from(!text.is_empty() && !text.ends_with('\n'));
        let find = |from| failures::find(text.as_bytes(), from);
        // In source code, a diff or prose, "error" is no failure.
        let first = find(0).filter(|_| Genre::of(text) == Genre::Log);
        let errors = std::iter::successors(first, |error| find((error / BLOCK + 1) * BLOCK)).collect();
        Self { passed, errors, count }
    }

    pub(super) fn count(&self) -> usize {
        self.count
    }

    /// The line that holds `offset`, from 1.
    pub(super) fn number(&self, text: &str, offset: usize) -> usize {
        self.passed[offset / BLOCK] + line_ends(&text.as_bytes()[offset / BLOCK * BLOCK..offset]) + 1
    }

    /// The line of the first error at or after `offset`.
    pub(super) fn next_error(&self, text: &str, offset: usize) -> Option<usize> {
        let block = offset / BLOCK;
        let mut errors = self.errors[self.errors.partition_point(|error| error / BLOCK < block)..].iter().copied();
        let first = errors.next()?;
        let found = if first >= offset {
            first
        } else {
            let nearby = &text.as_bytes()[..text.len().min((block + 2) * BLOCK)];
            failures::find(nearby, offset).or_else(|| errors.next())?
        };
        Some(self.number(text, found))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_error_is_found_from_anywhere() {
        let line = |n| if [3, 5, 9_000].contains(&n) { "make: error: no rule\n" } else { "no errors in this line\n" };
        let text: String = (1..=12_000).map(line).collect();
        let lines = Lines::new(&text);
        let after = |n| lines.next_error(&text, text.split_inclusive('\n').take(n).map(str::len).sum());
        assert_eq!([0, 3, 5, 8_999, 9_000].map(after), [Some(3), Some(5), Some(9_000), Some(9_000), None]);
        assert_eq!(lines.count(), 12_000);
    }
}
