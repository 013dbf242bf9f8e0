//! A tool's result, before and after shaping.

use std::sync::Arc;

use serde::Serialize;

use crate::{Format, Text, json::Document};

/// What a tool answered. Two results are equal if a client could not tell them apart.
#[derive(Clone, Debug, Default)]
pub struct ToolResult {
    /// The content blocks, in order. On a page, the last one is the notice.
    pub content: Vec<Block>,
    /// MCP's `structuredContent`, as JSON text.
    pub structured: Option<Text>,
    /// Whether the tool failed.
    pub is_error: bool,
    concise: Option<Text>,
    page: Option<Page>,
    original: Option<Arc<ToolResult>>,
}

/// One piece of a result's content.
///
/// A `frame` is the rest of a block as the transport spelled it, such as its annotations and URI. The layers do not
/// read it, and give it back with every page of that block.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are described above")]
pub enum Block {
    /// Text, which may be JSON.
    Text { text: Text, frame: Option<Text> },
    /// The text of an embedded file, which is paged verbatim.
    Resource { text: Text, frame: Text },
    /// An image, a sound, a link or anything else. It stays on the first page, whole and uncounted.
    Other { frame: Text },
}

/// Marks a result as one page of a shaped result. It serializes as MCP's `_meta["toolshape/page"]`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Page {
    /// Reads this page again. It is absent if the result was not stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
    /// Reads the next page. It is absent on the last page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
    /// Whether the page describes the result and holds none of its data, to which `next_cursor` then leads.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub overview: bool,
    /// The tool whose result this is, also when `read_result` gave the page.
    #[serde(skip)]
    pub tool: String,
    /// The view that the page shows: concise or detailed, or auto for an overview.
    #[serde(skip)]
    pub format: Format,
    /// Whether the view goes on after this page, with or without a cursor to it.
    #[serde(skip)]
    pub is_cut: bool,
}

impl Page {
    /// The key of a page in a result's `_meta`.
    pub const META_KEY: &str = "toolshape/page";
}

impl Block {
    /// A plain text block.
    pub fn text(text: impl Into<Text>) -> Self {
        Self::Text { text: text.into(), frame: None }
    }

    /// The text of a text block or an embedded file.
    pub fn as_text(&self) -> Option<&Text> {
        match self {
            Self::Text { text, .. } | Self::Resource { text, .. } => Some(text),
            Self::Other { .. } => None,
        }
    }

    /// Whether the block is one of those that pages are cut from.
    pub(crate) fn is_paged(&self) -> bool {
        self.as_text().is_some() && !self.is_for_user_only()
    }

    /// Whether the block's `audience` leaves out the model. The layers neither count, page nor store such a block.
    pub fn is_for_user_only(&self) -> bool {
        let (Self::Text { frame: Some(frame), .. } | Self::Resource { frame, .. }) = self else { return false };
        let Some(frame) = frame.contains("audience").then(|| Document::parse(frame.clone())).flatten() else {
            return false;
        };
        let audience = frame.root().get("annotations").and_then(|annotations| annotations.get("audience"));
        let includes = |role| audience.is_some_and(|roles| roles.values().any(|each| each.is_text(role)));
        includes("user") && !includes("assistant")
    }
}

impl PartialEq for ToolResult {
    fn eq(&self, other: &Self) -> bool {
        self.is_error == other.is_error
            && self.page == other.page
            && self.content == other.content
            && self.structured == other.structured
    }
}

impl ToolResult {
    /// A success with these blocks.
    pub fn new(content: impl IntoIterator<Item = Block>) -> Self {
        Self { content: content.into_iter().collect(), ..Self::default() }
    }

    /// A success with one text block, from a string or bytes. JSON is recognised as such.
    pub fn text(text: impl Into<Text>) -> Self {
        Self::new([Block::text(text)])
    }

    /// A success with `value` as JSON text, or an error result if it cannot be serialized.
    pub fn json(value: &impl Serialize) -> Self {
        serde_json::to_string(value)
            .map_or_else(|error| Self::error(format!("The result is not JSON: {error}")), Self::text)
    }

    /// A failure that the model gets to read.
    pub fn error(message: impl Into<Text>) -> Self {
        Self { is_error: true, ..Self::text(message) }
    }

    /// Adds `structuredContent`, given as JSON text.
    #[must_use]
    pub fn with_structured(self, json: impl Into<Text>) -> Self {
        Self { structured: Some(json.into()), ..self }
    }

    /// Gives the result a concise form, which the model gets unless it asks for `detailed`. A cursor reaches the rest.
    ///
    /// It takes the place of all the texts, and of the [rules](crate::ToolConfig::keep) that would shorten them.
    #[must_use]
    pub fn with_concise(self, brief: &impl Serialize) -> Self {
        match serde_json::to_string(brief) {
            Ok(json) => self.with_concise_text(json),
            Err(error) => Self::error(format!("The concise form of the result is not JSON: {error}")),
        }
    }

    /// As [`with_concise`](Self::with_concise), for a form that is already text.
    #[must_use]
    pub fn with_concise_text(self, brief: impl Into<Text>) -> Self {
        Self { concise: Some(brief.into()), ..self }
    }

    /// The concise form that the handler gave.
    pub fn concise(&self) -> Option<&Text> {
        self.concise.as_ref()
    }

    /// All that the model should read, as one text, for an API that takes no blocks.
    ///
    /// Each text starts on a new line. Structured content stands in where there is no text.
    pub fn to_text(&self) -> String {
        let mut joined = String::new();
        for text in self.texts_for_model() {
            if !joined.is_empty() && !joined.ends_with('\n') {
                joined.push('\n');
            }
            joined.push_str(text);
        }
        if joined.is_empty() { self.structured.as_deref().unwrap_or_default().to_owned() } else { joined }
    }

    pub(crate) fn texts_for_model(&self) -> impl Iterator<Item = &str> + Clone {
        self.content.iter().filter(|block| !block.is_for_user_only()).filter_map(Block::as_text).map(|text| &**text)
    }

    /// The text of each text block and embedded file.
    pub fn texts(&self) -> impl Iterator<Item = &str> + Clone {
        self.content.iter().filter_map(Block::as_text).map(|text| &**text)
    }

    /// The cursors, if this is a page.
    pub fn page(&self) -> Option<&Page> {
        self.page.as_ref()
    }

    /// The notice, if this is a page.
    pub fn notice(&self) -> Option<&str> {
        self.page.as_ref().and(self.texts().last())
    }

    /// The result as it was before it was shaped, if that changed it. What was redacted is gone from this too.
    pub fn original(&self) -> Option<&ToolResult> {
        self.original.as_deref()
    }

    /// The length of all that a layer may have to read.
    pub(crate) fn text_bytes(&self) -> usize {
        self.texts().chain(self.structured.as_deref()).map(str::len).sum()
    }

    pub(crate) fn with_page(self, page: Option<Page>) -> Self {
        Self { page, ..self }
    }

    /// Puts `changed` in this result's place, and remembers what the handler answered.
    pub(crate) fn replaced_by(mut self, changed: Self) -> Self {
        let original = self.original.take().unwrap_or_else(|| Arc::new(self));
        Self { original: Some(original), ..changed }
    }
}
