//! A page with its names and rendering, fitted to the budget.

use std::sync::Arc;

use super::{Fingerprint, Piece, Position, cut, envelope, fingerprint::Source};
use crate::{
    Block, Rendering,
    json::Document,
    view::{Legend, Marker, Part, Role, Size, TokenBudget, Wanted, render::render},
};

/// A page that takes this share of its room is not cut again to make it fuller.
const WELL_FILLED: f64 = 0.9;

/// A page is cut for this share of what should just fit, since what it gains is not spread evenly.
const GROWTH_MARGIN: f64 = 0.96;

/// A rendering is taken to be no smaller than this share of the JSON.
const LEAST_GROWTH: f64 = 0.25;

/// The share of a page that is rendered to learn how much the rest will grow.
const SAMPLE_SHARE: f64 = 0.1;

/// A page that is too large is cut for this share of what should just fit. The margin widens with each attempt.
const FIRST_MARGIN: f64 = 0.995;
const MARGIN_STEP: f64 = 0.99;

/// Of a page with many blocks, only this many are known again when they are written back.
const FINGERPRINTS_A_PAGE: usize = 4;

/// How the pieces of a page are presented.
#[derive(Clone)]
pub(crate) struct Style {
    pub(crate) budget: TokenBudget,
    pub(crate) rendering: Rendering,
    pub(crate) legend: Option<Arc<Legend>>,
    /// How the page is spelled as an envelope, if it must also fit as one.
    pub(crate) envelope: Option<envelope::Spelling>,
}

/// The data of one page.
#[derive(Debug)]
pub(crate) struct PageData {
    pub(crate) from: Position,
    pub(crate) next: Option<Position>,
    pieces: Vec<Piece>,
    /// What each piece became, if it gained names or a rendering.
    restyled: Vec<Option<Restyled>>,
    /// The room that the plain pieces were cut for.
    room: Size,
}

#[derive(Clone, Debug)]
struct Restyled {
    text: String,
    is_json: bool,
}

/// Whether a page that leaves room to spare is cut again.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Spare {
    Fill,
    Leave,
}

impl PageData {
    pub(crate) fn new(parts: &[Part], from: Position, style: &Style) -> Self {
        let room = match style.envelope {
            Some(_) => style.budget.room() - envelope::overhead(&style.budget.tokenizer),
            None => style.budget.room(),
        };
        let page = if style.rendering == Rendering::Json {
            Self::fit(parts, from, room, style, Spare::Leave)
        } else {
            let guess = Self::room_before_rendering(parts, from, room, style).unwrap_or(room);
            let plain = Style { rendering: Rendering::Json, legend: None, ..style.clone() };
            Self::fit(parts, from, guess, style, Spare::Fill)
                .or_else(|| Self::fit(parts, from, room, &plain, Spare::Leave))
        };
        page.unwrap_or_else(|| Self::overfull(parts, from, style))
    }

    /// About how much JSON fills `room` once rendered, going by a sample. Most pages are then rendered only once.
    fn room_before_rendering(parts: &[Part], from: Position, room: Size, style: &Style) -> Option<Size> {
        let (pieces, next) = cut(parts, from, room.scaled(SAMPLE_SHARE), &style.budget.tokenizer)?;
        let ([piece], Some(_)) = (&pieces[..], next) else { return None };
        let sample = restyle(piece, &parts[from.part], style)?;
        let growth = Size::of(&sample.text, &style.budget.tokenizer).share_of(room) / piece.size.share_of(room);
        Some(room.scaled(GROWTH_MARGIN / growth.max(LEAST_GROWTH)))
    }

    /// The same page with names, less what they push out. It stays as it is if they leave room for nothing.
    pub(crate) fn named(self, parts: &[Part], style: &Style) -> Self {
        Self::fit(parts, self.from, self.room, style, Spare::Leave).unwrap_or(self)
    }

    /// Names, renderings, the envelope and a client's own measure change a page's size. So it is cut again, in
    /// proportion, until it fits.
    fn fit(parts: &[Part], from: Position, mut room: Size, style: &Style, mut spare: Spare) -> Option<Self> {
        let mut best = None;
        let mut margin = FIRST_MARGIN;
        loop {
            let Some((pieces, next)) = cut(parts, from, room, &style.budget.tokenizer) else { return best };
            let used: Size = pieces.iter().map(|piece| piece.size).sum();
            let restyled =
                pieces.iter().zip(&parts[from.part..]).map(|(piece, part)| restyle(piece, part, style)).collect();
            let page = Self { from, next, pieces, restyled, room };
            let share = page.share_taken(parts, style);
            if share <= 1.0 {
                if spare == Spare::Leave || next.is_none() || share >= WELL_FILLED {
                    return Some(page);
                }
                best = Some(page);
                room = room.scaled(GROWTH_MARGIN / share.max(LEAST_GROWTH));
            } else if room.tokens == 0 || used.bytes == 0 && page.pieces.len() <= 1 {
                return best;
            } else {
                room = room.min(used.max(Size::both(page.pieces.len()))).scaled(margin / share);
                margin = margin.powi(2) * MARGIN_STEP;
            }
            spare = Spare::Leave;
        }
    }

    /// Only a custom tokenizer can make a single character overflow a page. The cursor must advance all the same.
    fn overfull(parts: &[Part], from: Position, style: &Style) -> Self {
        const DOUBLINGS: usize = 32;
        let budget = &style.budget;
        let rooms = std::iter::successors(Some(budget.room()), |room| Some(room.scaled(2.0)));
        let found = rooms.take(DOUBLINGS).find_map(|room| cut(parts, from, room, &budget.tokenizer));
        let (pieces, next) = found.unwrap_or_default();
        Self { from, next, restyled: vec![None; pieces.len()], pieces, room: budget.room() }
    }

    /// How much of its room the page takes, by the measure and in the copy that bind.
    fn share_taken(&self, parts: &[Part], style: &Style) -> f64 {
        let budget = &style.budget;
        if budget.is_unlimited() {
            return 0.0;
        }
        let size = |(piece, restyled): (&Piece, &Option<Restyled>)| {
            restyled.as_ref().map_or(piece.size, |restyled| Size::of(&restyled.text, &budget.tokenizer))
        };
        let as_content = self.pieces.iter().zip(&self.restyled).map(size).sum::<Size>().share_of(budget.room());
        let by_client = budget.client_share(self.texts(parts).map(|(text, _)| text), budget.room());
        let as_envelope = style.envelope.map_or(0.0, |spelling| {
            let room = budget.room() - envelope::bare_head(&budget.tokenizer);
            Size::of(&self.envelope_tail(parts, spelling), &budget.tokenizer).share_of(room)
        });
        as_content.max(by_client).max(as_envelope)
    }

    /// The text of each block, and whether it is JSON.
    fn texts<'a>(&'a self, parts: &'a [Part]) -> impl Iterator<Item = (&'a str, bool)> + Clone {
        let pieces = self.pieces.iter().zip(&self.restyled).zip(&parts[self.from.part..]);
        pieces.map(|((piece, restyled), part)| match restyled {
            Some(restyled) => (restyled.text.as_str(), restyled.is_json),
            None => (piece.draft.text.as_str(), part.document.is_some()),
        })
    }

    pub(crate) fn envelope_tail(&self, parts: &[Part], spelling: envelope::Spelling) -> String {
        envelope::tail(self.texts(parts), spelling)
    }

    /// The part and the offset at which the page ends.
    pub(crate) fn end(&self, parts: &[Part]) -> Position {
        let part = (self.from.part + self.pieces.len()).saturating_sub(1);
        let offset = self.pieces.last().and_then(|piece| piece.next);
        Position { part, offset: offset.or(parts.get(part).map(|part| part.text.len())).unwrap_or(0) }
    }

    pub(crate) fn is_restyled(&self) -> bool {
        self.restyled.iter().any(Option::is_some)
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

    /// A fingerprint of each piece that is less than its part, or than the one of `originals` that it was shortened from.
    pub(crate) fn fingerprints(&self, parts: &[Part], originals: &[Part]) -> Vec<Fingerprint> {
        let fingerprint = |(index, piece): (usize, &Piece)| {
            let part = &parts[index];
            let page = Source { text: &piece.draft.text, is_json: part.document.is_some() };
            let whole = originals.get(index).unwrap_or(part);
            let text = &*whole.text;
            let near = |start: usize| {
                &text[text.floor_char_boundary(start)..text.floor_char_boundary(start + page.text.len())]
            };
            let left_out = match piece.next {
                _ if text.len() != part.text.len() => text,
                Some(next) => near(next),
                None if index == self.from.part && self.from.offset > 0 => {
                    let before = &text[..text.floor_char_boundary(self.from.offset)];
                    &before[before.floor_char_boundary(before.len().saturating_sub(page.text.len()))..]
                }
                None => return None,
            };
            Fingerprint::new(page, Source { text: left_out, is_json: whole.document.is_some() }, whole.detailed_bytes())
        };
        (self.from.part..).zip(&self.pieces).filter_map(fingerprint).take(FINGERPRINTS_A_PAGE).collect()
    }

    /// The ids on the page that `legend` would explain.
    pub(crate) fn wanted(&self, parts: &[Part], legend: &Legend) -> Wanted {
        let pieces = self.pieces.iter().zip(&parts[self.from.part..]).filter(|(_, part)| !part.is_file);
        legend.wanted(pieces.map(|(piece, part)| (&piece.draft, part.document.is_some())))
    }

    pub(crate) fn into_blocks(self, parts: &[Part]) -> impl Iterator<Item = Block> {
        let pieces = self.pieces.into_iter().zip(self.restyled);
        let texts = pieces.map(|(piece, restyled)| restyled.map_or(piece.draft.text, |restyled| restyled.text));
        texts.zip(&parts[self.from.part..]).map(|(text, part)| part.slot.filled(text.into()))
    }
}

/// The piece with its names and in its rendering, unless that changes nothing.
fn restyle(piece: &Piece, part: &Part, style: &Style) -> Option<Restyled> {
    let is_json = part.document.is_some();
    let named =
        style.legend.as_ref().filter(|_| !part.is_file).and_then(|legend| legend.explain(&piece.draft, is_json));
    let rendered = (is_json && style.rendering != Rendering::Json).then(|| {
        let page = Document::parse(named.as_deref().unwrap_or(&piece.draft.text))?;
        render(page.root(), style.rendering)
    });
    let rendered = rendered.flatten().map(|text| Restyled { text, is_json: false });
    rendered.or(named.map(|text| Restyled { text, is_json }))
}
