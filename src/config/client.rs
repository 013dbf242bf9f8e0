//! What is known of the clients that people use.

use serde::{Deserialize, Serialize};

use crate::{Tokenizer, limits};

/// Claude Code's limit is 25,000. This is a fifth below it, because the count is an estimate.
const CLAUDE_CODE_TOKENS: usize = 20_000;
const CLAUDE_CODE_BYTES: usize = 48_000;
const VS_CODE_BYTES: usize = 8_000;
const OPENCODE_LINES: usize = 2_000;

/// A client whose own limits a page should stay within, so that it never cuts one again.
///
/// Over MCP the client is recognised by its name, unless [`Config::client`](crate::Config::client) names one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Client {
    /// Refuses a result of over 25,000 of Claude's tokens, and saves one of over 50,000 characters to a file.
    ClaudeCode,
    /// Cuts the middle out of a result of over 40,000 bytes, escapes included.
    Codex,
    /// Cuts a result at 40,000 characters.
    GeminiCli,
    /// Keeps the first 2,000 lines of a result.
    Opencode,
    /// Saves a text of over 8,192 characters to a file.
    #[serde(rename = "vscode")]
    VsCode,
}

impl Client {
    /// The client that has this name in MCP's `clientInfo`.
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        match name {
            "claude-code" => Some(Self::ClaudeCode),
            "codex-mcp-client" => Some(Self::Codex),
            "gemini-cli-mcp-client" => Some(Self::GeminiCli),
            "opencode" => Some(Self::Opencode),
            "Visual Studio Code" | "Visual Studio Code - Insiders" => Some(Self::VsCode),
            _ => None,
        }
    }

    pub(crate) fn tokenizer(self) -> Tokenizer {
        if self == Self::ClaudeCode { Tokenizer::claude_estimate() } else { Tokenizer::o200k() }
    }

    pub(crate) fn max_tokens(self) -> usize {
        if self == Self::ClaudeCode { CLAUDE_CODE_TOKENS } else { limits::DEFAULT_TOKENS }
    }

    pub(crate) fn max_bytes(self) -> usize {
        match self {
            Self::ClaudeCode => CLAUDE_CODE_BYTES,
            Self::Codex | Self::GeminiCli | Self::Opencode => limits::DEFAULT_BYTES,
            Self::VsCode => VS_CODE_BYTES,
        }
    }

    /// How many lines the client keeps of a result's texts, which it joins with a blank line between them.
    pub(crate) fn max_lines(self) -> Option<usize> {
        (self == Self::Opencode).then_some(OPENCODE_LINES)
    }

    /// Whether the client measures a text as a JSON string, in which a tab or a quote takes two bytes.
    pub(crate) fn measures_escaped(self) -> bool {
        self == Self::Codex
    }

    /// Whether a tool's `_meta["anthropic/maxResultSizeChars"]` takes the place of the client's own limits.
    pub(crate) fn honours_max_result_size(self) -> bool {
        self == Self::ClaudeCode
    }
}
