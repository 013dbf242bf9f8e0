//! A page with its names and rendering, fitted to the budget.

use std::sync::Arc;

use super::{Piece, Position, cut, envelope};
use crate::{
    Block, Rendering,
    json::Document,
    view::{Legend, Marker, Part, Role, Size, TokenBudget, Wanted, render::render},
};

/// How the pieces of a page are presented.
#[derive(Clone)]
pub(crate) struct Style {
    pub(crate) budget: TokenBudget,
    pub(crate) rendering: Rendering,
    pub(crate) legend: Option<Arc<Legend>>,
    /// Whether the page must also fit as an envelope.
    pub(crate) enveloped: bool,
    /// Whether the envelope is spelled as `serde_json::Value` spells it.
    pub(crate) respelled: bool,
}

/// The data of one page.
#[derive(Debug)]
pub(crate) struct PageData {
    pub(crate) from: Position,
    pub(crate) next: Option<Position>,
    pieces: Vec<Piece>,
    /// For each piece that was dressed up, its text and whether that is JSON.
    dressed: Vec<Option<(String, bool)>>,
    /// The room that the undressed pieces were cut for.
    room: Size,
    respelled: bool,
}

impl PageData {
    pub(crate) fn new(parts: &[Part], from: Position, style: &Style) -> Self {
        let room = if style.enveloped {
            style.budget.room() - envelope::overhead(&style.budget.tokenizer)
        } else {
            style.budget.room()
        };
        let plain = Style { rendering: Rendering::Json, legend: None, ..style.clone() };
        let is_rendered = style.rendering != Rendering::Json;
        let guess = is_rendered.then(|| Self::room_before_rendering(parts, from, room, style)).flatten();
        Self::fit(parts, from, guess.unwrap_or(room), style, is_rendered)
            .or_else(|| Self::fit(parts, from, room, &plain, false))
            .unwrap_or_else(|| Self::overfull(parts, from, style))
    }

    /// About how much JSON fills `room` once rendered, going by a sample. Most pages are then rendered only once.
    fn room_before_rendering(parts: &[Part], from: Position, room: Size, style: &Style) -> Option<Size> {
        let (pieces, next) = cut(parts, from, room.scaled(0.1), &style.budget.tokenizer)?;
        let ([piece], Some(_)) = (&pieces[..], next) else { return None };
        let (text, _) = dress(piece, &parts[from.part], style)?;
        let growth = Size::of(&text, &style.budget.tokenizer).share_of(room) / piece.size.share_of(room);
        Some(room.scaled(0.96 / growth.max(0.25)))
    }

    /// The same page with names, less what they push out. It stays as it is if they leave room for nothing.
    pub(crate) fn named(self, parts: &[Part], style: &Style) -> Self {
        Self::fit(parts, self.from, self.room, style, false).unwrap_or(self)
    }

    /// Names, renderings and the envelope change a page's size, so it is cut again, in proportion, until it fits.
    fn fit(parts: &[Part], from: Position, mut room: Size, style: &Style, mut may_grow: bool) -> Option<Self> {
        const WELL_FILLED: f64 = 0.9;
        let (mut best, mut margin) = (None, 0.995);
        loop {
            let Some((pieces, next)) = cut(parts, from, room, &style.budget.tokenizer) else { return best };
            let used: Size = pieces.iter().map(|piece| piece.size).sum();
            let dressed =
                pieces.iter().zip(&parts[from.part..]).map(|(piece, part)| dress(piece, part, style)).collect();
            let page_data = Self { from, next, pieces, dressed, room, respelled: style.respelled };
            let share = page_data.share_taken(parts, style);
            if share <= 1.0 {
                if !may_grow || next.is_none() || share >= WELL_FILLED {
                    return Some(page_data);
                }
                best = Some(page_data);
                room = room.scaled(0.97 / share.max(0.25));
            } else if room.tokens == 0 || used.bytes == 0 && page_data.pieces.len() <= 1 {
                return best;
            } else {
                room = room.min(used.max(Size::both(page_data.pieces.len()))).scaled(margin / share);
                margin = margin.powi(2) * 0.99;
            }
            may_grow = false;
        }
    }

    /// Only a custom tokenizer can make a single character overflow a page. The cursor must advance all the same.
    fn overfull(parts: &[Part], from: Position, style: &Style) -> Self {
        let budget = &style.budget;
        let rooms = std::iter::successors(Some(budget.room()), |room| Some(room.scaled(2.0)));
        let found = rooms.take(32).find_map(|room| cut(parts, from, room, &budget.tokenizer));
        let (pieces, next) = found.unwrap_or_default();
        Self { from, next, dressed: vec![None; pieces.len()], pieces, room: budget.room(), respelled: style.respelled }
    }

    /// How much of its room the larger copy of the page takes.
    fn share_taken(&self, parts: &[Part], style: &Style) -> f64 {
        let (tokenizer, room) = (&style.budget.tokenizer, style.budget.room());
        if style.budget.is_unlimited() {
            return 0.0;
        }
        let sizes = self.pieces.iter().zip(&self.dressed);
        let content: Size = sizes
            .map(|(piece, dressed)| dressed.as_ref().map_or(piece.size, |(text, _)| Size::of(text, tokenizer)))
            .sum();
        let enveloped = style.enveloped.then(|| Size::of(&self.envelope_tail(parts), tokenizer));
        content.share_of(room).max(enveloped.map_or(0.0, |size| size.share_of(room - envelope::bare_head(tokenizer))))
    }

    pub(crate) fn envelope_tail(&self, parts: &[Part]) -> String {
        let pieces = self.pieces.iter().zip(&self.dressed).zip(&parts[self.from.part..]);
        let texts = pieces.map(|((piece, dressed), part)| match dressed {
            Some((text, is_json)) => (text.as_str(), *is_json),
            None => (piece.draft.text.as_str(), part.document.is_some()),
        });
        envelope::tail(texts, self.respelled)
    }

    /// The part and the offset at which the page ends.
    pub(crate) fn end(&self, parts: &[Part]) -> Position {
        let part = (self.from.part + self.pieces.len()).saturating_sub(1);
        let offset = self.pieces.last().and_then(|piece| piece.next);
        Position { part, offset: offset.or(parts.get(part).map(|part| part.text.len())).unwrap_or(0) }
    }

    pub(crate) fn is_dressed(&self) -> bool {
        self.dressed.iter().any(Option::is_some)
    }

    /// The markers on the page, each with its part.
    pub(crate) fn markers(&self) -> impl Iterator<Item = (usize, Marker)> {
        (self.from.part..).zip(&self.pieces).flat_map(|(part, piece)| {
            piece.draft.marks.iter().filter_map(move |mark| match mark.role {
                Role::Clipped(marker) => Some((part, marker)),
                Role::Id(_) | Role::Table => None,
            })
        })
    }

    /// The ids on the page that `legend` would explain.
    pub(crate) fn wanted(&self, parts: &[Part], legend: &Legend) -> Wanted {
        let pieces = self.pieces.iter().zip(&parts[self.from.part..]).filter(|(_, part)| !part.is_file);
        legend.wanted(pieces.map(|(piece, part)| (&piece.draft, part.document.is_some())))
    }

    pub(crate) fn into_blocks(self, parts: &[Part]) -> impl Iterator<Item = Block> {
        let texts = self.pieces.into_iter().zip(self.dressed);
        let texts = texts.map(|(piece, dressed)| dressed.map_or(piece.draft.text, |(text, _)| text));
        texts.zip(&parts[self.from.part..]).map(|(text, part)| part.slot.filled(text.into()))
    }
}

fn dress(piece: &Piece, part: &Part, style: &Style) -> Option<(String, bool)> {
    let is_json = part.document.is_some();
    let named =
        style.legend.as_ref().filter(|_| !part.is_file).and_then(|legend| legend.explain(&piece.draft, is_json));
    let rendered = (is_json && style.rendering != Rendering::Json).then(|| {
        let page = Document::parse(named.as_deref().unwrap_or(&piece.draft.text))?;
        render(page.root(), style.rendering)
    });
    rendered.flatten().map(|text| (text, false)).or(named.map(|text| (text, is_json)))
}
