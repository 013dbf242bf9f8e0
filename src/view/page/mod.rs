//! Cuts pages from the parts of a view.

pub(crate) mod envelope;
mod fingerprint;
mod json;
mod meter;
mod page_data;
mod reach;
mod side_fields;
mod text;

pub(crate) use fingerprint::{Fingerprint, Sent};
pub(crate) use page_data::{PageData, Style};
pub(crate) use side_fields::{Side, SideFields};

use super::{Draft, Part, Size};
use crate::{Tokenizer, limits};

/// Where a page starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Position {
    pub(crate) part: usize,
    /// In that part's text.
    pub(crate) offset: usize,
}

/// What a page still has room for.
#[derive(Clone, Copy)]
struct Space<'a> {
    tokenizer: &'a Tokenizer,
    left: Size,
    /// The room of a whole page. What would fit there is not split to fill this one.
    page: Size,
    is_empty: bool,
}

/// What a page shows of one part.
#[derive(Debug)]
struct Piece {
    draft: Draft,
    size: Size,
    /// Where the part goes on.
    next: Option<usize>,
}

/// The pieces of consecutive parts that fill `room`. `None` if not even the smallest piece fits.
fn cut(parts: &[Part], from: Position, room: Size, tokenizer: &Tokenizer) -> Option<(Vec<Piece>, Option<Position>)> {
    let mut space = Space { tokenizer, left: room, page: room, is_empty: true };
    let mut pieces = Vec::new();
    let mut at = from;
    while let Some(part) = parts.get(at.part) {
        let piece = match part.document.as_ref().zip(part.sides.as_ref()) {
            _ if pieces.len() == limits::BLOCKS_A_PAGE => None,
            Some((document, sides)) => json::cut(document.root(), &part.marks, sides, at.offset, space),
            None => text::cut(&part.text, at.offset, space),
        };
        let Some(piece) = piece else { return (!pieces.is_empty()).then_some((pieces, Some(at))) };
        let next = piece.next;
        space.left = space.left - piece.size;
        space.is_empty = false;
        pieces.push(piece);
        match next {
            Some(offset) => return Some((pieces, Some(Position { offset, ..at }))),
            None => at = Position { part: at.part + 1, offset: 0 },
        }
    }
    Some((pieces, None))
}
