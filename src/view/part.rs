//! One text or JSON document of a result.

use std::sync::{Arc, OnceLock};

use super::{Draft, Mark, TokenBudget, lines::Lines, page::SideFields};
use crate::{Block, Text, json::Document};

/// Where in the result a part came from.
#[derive(Clone, Debug)]
pub(crate) enum Slot {
    Text { frame: Option<Text> },
    Resource { frame: Text },
}

impl Slot {
    pub(crate) const PLAIN: Self = Self::Text { frame: None };

    pub(crate) fn filled(&self, text: Text) -> Block {
        match self.clone() {
            Self::Text { frame } => Block::Text { text, frame },
            Self::Resource { frame } => Block::Resource { text, frame },
        }
    }
}

/// Cloning it is cheap.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub(crate) text: Text,
    /// Present if the part is paged as JSON.
    pub(crate) document: Option<Arc<Document>>,
    pub(crate) slot: Slot,
    /// A file, which a model may edit and write back: it gains no names.
    pub(crate) is_file: bool,
    pub(crate) marks: Arc<[Mark]>,
    /// Present once the part is laid out, if it is paged as JSON.
    pub(crate) sides: Option<SideFields>,
    pub(super) lines: Arc<OnceLock<Lines>>,
}

impl Part {
    pub(crate) fn text(text: impl Into<Text>, slot: Slot) -> Self {
        Self {
            text: text.into(),
            document: None,
            slot,
            is_file: false,
            marks: Arc::default(),
            sides: None,
            lines: Arc::default(),
        }
    }

    /// A JSON part if the text is JSON, else a text part.
    pub(crate) fn detect(text: impl Into<Text>, slot: Slot) -> Self {
        Self::text(text, slot).parsed()
    }

    /// As [`detect`](Self::detect), with marks.
    pub(crate) fn json(mut draft: Draft, slot: Slot) -> Self {
        draft.text.shrink_to_fit();
        Self { marks: draft.marks.into(), ..Self::detect(draft.text, slot) }
    }

    /// This part as JSON if its text is JSON, even if it is a file.
    pub(crate) fn parsed(mut self) -> Self {
        if self.document.is_none() {
            self.document = Document::parse(self.text.clone()).filter(|document| !document.is_too_deep()).map(Arc::new);
        }
        self
    }

    /// Settles how the part is paged, so that every later page agrees with the first.
    pub(super) fn lay_out(&mut self, budget: &TokenBudget) {
        self.sides = self.document.as_ref().and_then(|document| SideFields::plan(document, &self.marks, budget));
        if self.sides.is_none() {
            self.document = None;
        }
    }

    /// The length of all its pages together.
    pub(super) fn detailed_bytes(&self) -> usize {
        self.document.as_ref().map_or(self.text.len(), |json| json.minified_bytes())
    }

    pub(super) fn lines(&self) -> &Lines {
        self.lines.get_or_init(|| Lines::new(&self.text))
    }

    /// The memory that the part takes beside its text.
    pub(crate) fn overhead(&self) -> usize {
        let frame = match &self.slot {
            Slot::Text { frame } => frame.as_deref().map_or(0, str::len),
            Slot::Resource { frame } => frame.len(),
        };
        let index = self.document.as_deref().map_or(0, |document| size_of::<Document>() + document.index_bytes());
        size_of::<Self>() + size_of::<OnceLock<Lines>>() + frame + index + size_of_val(&*self.marks)
    }
}
