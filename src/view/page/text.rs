//! Cuts a page of text, at a line end where it can.

use super::{Piece, Space, meter::Meter};
use crate::view::{Size, graphemes::floor_boundary};

/// A page that is this many percent full ends at its last line end, however long the next line is.
const WELL_FILLED_PERCENT: usize = 90;

/// `None` if nothing should go into the space that is left.
pub(super) fn cut(text: &str, from: usize, space: Space<'_>) -> Option<Piece> {
    let rest = &text[text.floor_char_boundary(from)..];
    let mut meter = Meter::new(space.tokenizer);
    let piece = |end: usize, size| Piece {
        draft: rest[..end].to_owned().into(),
        size,
        next: (end < rest.len()).then_some(text.len() - rest.len() + end),
    };
    // A short text nearly always fits, and is then counted only once.
    if space.left.holds(Size::both(rest.len()))
        && let Some(size) = meter.measure(rest, space.left.tokens)
    {
        return Some(piece(rest.len(), size));
    }
    let mut limit = meter.longest_fit(&rest[..rest.floor_char_boundary(space.left.bytes)], space.left.tokens);
    loop {
        let end = best_end(rest, limit, space)?;
        meter.rewind(end);
        // A shorter text can have more tokens.
        if let Some(size) = meter.measure(&rest[..end], space.left.tokens) {
            return Some(piece(end, size));
        }
        limit = rest.floor_char_boundary(end.checked_sub(1)?);
    }
}

fn best_end(text: &str, limit: usize, space: Space<'_>) -> Option<usize> {
    if limit == text.len() {
        return Some(limit);
    }
    let line_start = text[..limit].rfind('\n').map_or(0, |end| end + 1);
    let line_fits_a_page = || {
        let ahead = &text[line_start..];
        let ahead = &ahead[..ahead.ceil_char_boundary(space.page.bytes + 1)];
        space.page.holds_text(ahead.split_inclusive('\n').next().unwrap_or(ahead), space.tokenizer)
    };
    let is_well_filled = line_start * 100 >= limit * WELL_FILLED_PERCENT;
    let end = if (line_start > 0 || !space.is_empty) && (is_well_filled || line_fits_a_page()) {
        line_start
    } else {
        match floor_boundary(text, limit) {
            0 if space.is_empty => limit,
            boundary => boundary,
        }
    };
    (end > 0).then_some(end)
}
