//! A tool's name, or a glob over names.

use globset::{Glob, GlobMatcher};

const GLOB_SYNTAX: [char; 4] = ['*', '?', '[', '{'];

#[derive(Clone, Debug)]
pub(super) struct ToolPattern {
    text: String,
    glob: Option<GlobMatcher>,
}

impl ToolPattern {
    /// Fails on a broken glob, which [`From`] takes for a plain name.
    pub(super) fn parse(text: &str) -> Result<Self, globset::Error> {
        let glob = text.contains(GLOB_SYNTAX).then(|| Glob::new(text)).transpose()?;
        Ok(Self { text: text.to_owned(), glob: glob.map(|glob| glob.compile_matcher()) })
    }

    pub(super) fn is_glob(&self) -> bool {
        self.glob.is_some()
    }

    pub(super) fn specificity(&self) -> usize {
        self.text.chars().filter(|character| !GLOB_SYNTAX.contains(character)).count()
    }

    pub(super) fn matches(&self, tool: &str) -> bool {
        self.glob.as_ref().map_or(self.text == tool, |glob| glob.is_match(tool))
    }
}

impl From<String> for ToolPattern {
    fn from(text: String) -> Self {
        Self::parse(&text).unwrap_or(Self { text, glob: None })
    }
}
