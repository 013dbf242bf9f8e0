//! The overview: what a large result holds, in place of its first page.
//!
//! A first page of a large result is mostly waste, since the model must query the result anyway. The overview says
//! just enough to write that query. It is plain text, so that neither a model nor a program takes it for the data.

mod data;
mod text;

pub(super) use data::spelled_key;

use super::{PageData, Part, Position, Size, Slot, Style, View, source::Sources};
use crate::Rendering;

/// Text that is not data is read page by page, unless it takes more pages than this.
const PAGES_OF_TEXT: usize = 3;
/// An overview that takes this share of its room is not written again to fill the rest.
const WELL_FILLED: f64 = 0.94;
/// Each new attempt aims at this share of the room, so that it seldom overshoots.
const AIM: f64 = 0.98;
/// An allowance shrinks at least by this factor from the third attempt on, and grows at most by its inverse cubed.
const SHRINK: f64 = 0.8;

/// What the notice of an overview offers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Overview {
    /// It holds a jq program that shows how to reach the records.
    OfData(String),
    OfText,
}

/// The overview of `whole`, if the result is large enough to get one. `style` is that of its first page.
pub(crate) fn overview(whole: &View, style: &Style) -> Option<View> {
    let style = Style { rendering: Rendering::Json, ..style.clone() };
    let room = OverviewPage { style: &style };
    let parts = &whole.parts;
    if room.holds_minified(parts) {
        return None;
    }
    let sources = Sources::of(parts);
    let text_bytes: usize = sources.texts.iter().map(|position| parts[*position].text.len()).sum();
    let (text, overview) = if text_bytes * 2 <= whole.text_bytes() {
        data::overview(parts, sources, &room).map(|(text, example)| (text, Overview::OfData(example)))?
    } else if room.holds_in_pages(parts, PAGES_OF_TEXT) {
        return None;
    } else {
        (text::overview(parts, &room)?, Overview::OfText)
    };
    Some(View { parts: vec![as_part(text)], overview: Some(overview), ..View::default() })
}

/// Names are never written into an overview: its values must be those that a filter will meet.
fn as_part(text: String) -> Part {
    Part { is_file: true, ..Part::text(text, Slot::PLAIN) }
}

/// The page that an overview must fit on.
struct OverviewPage<'a> {
    style: &'a Style,
}

impl OverviewPage<'_> {
    /// Whether the parts fit one page once their JSON is minified.
    fn holds_minified(&self, parts: &[Part]) -> bool {
        self.holds_in_pages(parts, 1)
    }

    fn holds_in_pages(&self, parts: &[Part], pages: usize) -> bool {
        let bytes = |part: &Part| part.document.as_ref().map_or(part.text.len(), |json| json.minified_bytes());
        if parts.iter().map(bytes).sum::<usize>() > self.style.budget.room().bytes.saturating_mul(pages) {
            return false;
        }
        let next = |from: &Position| PageData::new(parts, *from, self.style).next;
        std::iter::successors(Some(Position::default()), next).nth(pages).is_none()
    }

    /// The fullest text of at most `tokens` that `write` gives and that fits the page. `write` takes an allowance in
    /// estimated tokens, which is corrected here by counting what it wrote.
    fn fill(&self, tokens: usize, mut write: impl FnMut(f64) -> String) -> Option<String> {
        let budget = &self.style.budget;
        let room = budget.room().min(Size { tokens, ..budget.room() });
        let mut allowance = room.tokens as f64;
        let mut best = None;
        for attempt in 0.. {
            let text = write(allowance);
            let share = Size::of(&text, &budget.tokenizer).share_of(room);
            // Only an envelope, or a client's own measure, can make the page larger than its text.
            let is_plain = self.style.envelope.is_none() && !budget.has_client_measure();
            let fits = share <= 1.0 && (is_plain || self.holds_in_pages(&[as_part(text.clone())], 1));
            match attempt {
                0 if fits && share < WELL_FILLED => {
                    best = Some(text);
                    allowance *= (AIM / share).min(SHRINK.powi(-3));
                }
                _ if fits => return Some(text),
                _ if allowance < 1.0 => break,
                0 | 1 => allowance *= AIM / share.max(1.0),
                _ => allowance *= (AIM / share).min(SHRINK),
            }
        }
        best
    }
}
