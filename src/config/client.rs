//! The limits of well-known clients.

use serde::Deserialize;

use crate::{Tokenizer, limits};

/// A client whose own limits a page should stay within, so that it never cuts one again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Client {
    /// Refuses a result of over 25,000 of Claude's tokens, and saves one of over 50,000 characters to a file.
    ClaudeCode,
    /// Cuts the middle out of a result of over 40,000 bytes.
    Codex,
    /// Cuts a result at 40,000 characters.
    GeminiCli,
    /// Saves a text of over 8,192 characters to a file.
    #[serde(rename = "vscode")]
    VsCode,
}

impl Client {
    pub(super) fn tokenizer(self) -> Tokenizer {
        match self {
            Self::ClaudeCode => Tokenizer::claude_estimate(),
            Self::Codex | Self::GeminiCli | Self::VsCode => Tokenizer::o200k(),
        }
    }

    pub(super) fn max_tokens(self) -> usize {
        match self {
            // A fifth below the limit, because the count is an estimate.
            Self::ClaudeCode => 20_000,
            Self::Codex | Self::GeminiCli | Self::VsCode => limits::DEFAULT_TOKENS,
        }
    }

    pub(super) fn max_bytes(self) -> usize {
        match self {
            Self::ClaudeCode => 48_000,
            Self::Codex | Self::GeminiCli => limits::DEFAULT_BYTES,
            Self::VsCode => 8_000,
        }
    }
}
