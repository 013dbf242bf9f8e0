//! The main loop: splits a text and adds up its pieces.
//!
//! ```text
//! cut the text into up to eight parts
//! while any part has text left:
//!     make the masks of the next 64 bytes of each part
//!     find the pieces in all of those windows at once
//!     for each part:
//!         count the whole pieces that are one token in any case, and queue each other for the cache of its size
//!         if it had none, or the part is nearly done: split one piece with the scalar rules, and queue that
//! count what is queued
//! ```

use std::cell::Cell;

use super::{
    arch::Backend,
    cache::Cache,
    key::{Key, Span},
    layout::SHORT,
    long::LongPiece,
    masks::{Masks, WINDOWS, Window},
    model::Model,
    parts::Parts,
    window::Pieces,
};

/// How far ahead of the window the text is fetched from memory.
const PREFETCH_BYTES: usize = 256;

/// With no more bytes than this left of a part, the scalar rules are quicker than another window.
const SCALAR_END_BYTES: usize = 12;

/// One thread's memory of pieces, for all models. Each cache is named for the bytes of its pieces, and its numbers are
/// those of a key's bytes, its slots and its queue. With their queues and mergers they take 1.9 MB.
struct Caches {
    under_16: Cache<SHORT, 90112, 512>,
    under_32: Cache<32, 4096, 128>,
    under_64: Cache<64, 1024, 64>,
    under_128: Cache<128, 256, 64>,
    /// The windows in hand. They are kept here only so that a short text need not clear them.
    masks: Masks,
    pieces: Pieces,
}

thread_local!(static CACHES: Cell<Option<Box<Caches>>> = const { Cell::new(None) });

/// The tokens in `text`.
pub(super) fn count(backend: impl Backend, model: &Model, text: &str) -> usize {
    // Taken out and put back, so that a panic cannot leave pieces queued for the next text.
    let mut caches = CACHES.try_with(Cell::take).ok().flatten().unwrap_or_else(Caches::new);
    let total = backend.run(
        #[inline(always)]
        || caches.count(backend, model, text),
    );
    // This fails only while the thread ends, when the caches are of no more use.
    let _ = CACHES.try_with(|slot| slot.set(Some(caches)));
    total
}

impl Caches {
    #[cold]
    fn new() -> Box<Self> {
        Box::new(Self {
            under_16: Cache::new(),
            under_32: Cache::new(),
            under_64: Cache::new(),
            under_128: Cache::new(),
            masks: Masks::default(),
            pieces: Pieces::default(),
        })
    }

    #[inline(always)]
    fn count(&mut self, backend: impl Backend, model: &Model, text: &str) -> usize {
        let bytes = text.as_bytes();
        // Windows near the end are read from a padded copy.
        let tail_start = bytes.len().saturating_sub(size_of::<Window>());
        let mut tail = [0; 2 * size_of::<Window>()];
        tail[..bytes.len() - tail_start].copy_from_slice(&bytes[tail_start..]);
        let window_at = |at: usize| {
            let window = bytes[at..].first_chunk().or_else(|| tail[at - tail_start..].first_chunk());
            window.expect("the copy is padded with a whole window")
        };

        let mut parts = Parts::of(text);
        let mut windows = [window_at(0); WINDOWS];
        let mut total = 0;
        while parts.len > 0 {
            let len = parts.len.min(WINDOWS);
            for (index, window) in windows[..len].iter_mut().enumerate() {
                *window = window_at(parts.starts[index]);
                backend.prefetch(window.as_ptr().wrapping_add(PREFETCH_BYTES));
                self.masks.set(backend, model, index, window, parts.ends[index] - parts.starts[index]);
            }
            self.pieces.split(model, &self.masks, len);
            // Backwards, since the last part takes the place of one that ends.
            for index in (0..len).rev() {
                if self.pieces.len(index) > 0 {
                    parts.starts[index] += self.pieces.len(index);
                    total += self.add_window(backend, model, index, windows[index]);
                    if parts.ends[index] - parts.starts[index] > SCALAR_END_BYTES {
                        continue;
                    }
                }
                // A window is never sure of the last piece of a part, so this is also where each part ends.
                let part = &text[parts.starts[index]..parts.ends[index]];
                let piece = &part.as_bytes()[..model.grammar.piece_len(part)];
                total += backend.run(
                    #[inline(always)]
                    || self.add_piece(backend, model, piece),
                );
                parts.starts[index] += piece.len();
                if piece.len() == part.len() {
                    parts.remove(index);
                }
            }
        }
        total
            + self.under_16.flush(backend, model)
            + self.under_32.flush(backend, model)
            + self.under_64.flush(backend, model)
            + self.under_128.flush(backend, model)
    }

    /// Counts or queues all but the last piece to start in a window.
    #[inline(always)]
    fn add_window(&mut self, backend: impl Backend, model: &Model, index: usize, window: &Window) -> usize {
        let whole = (1 << self.pieces.len(index)) - 1;
        let lasts = self.pieces.starts[index] >> 1;
        let mut total = (self.pieces.single[index] & whole).count_ones() as usize;

        // A carry from a piece's first byte stops at its last.
        let lasts_of = |firsts: u64| (!lasts).wrapping_add(firsts) & lasts;
        let short = self.pieces.short[index] & whole;
        backend.read_keys(window, short, lasts_of(short), self.under_16.room());
        total += self.under_16.commit(backend, model, short.count_ones() as usize);

        let mut longer = self.pieces.longer[index] & whole;
        let mut longer_lasts = lasts_of(longer);
        while longer != 0 {
            let span = Span::pop(&mut longer, &mut longer_lasts);
            total += match span.len() {
                ..32 => self.under_32.add(backend, model, Key::read(window, span)),
                _ => self.under_64.add(backend, model, Key::read(window, span)),
            };
        }
        total
    }

    /// Counts or queues one piece that the scalar rules found.
    #[inline(always)]
    fn add_piece(&mut self, backend: impl Backend, model: &Model, piece: &[u8]) -> usize {
        match piece.len() {
            1 => 1,
            // A piece has at most three digits, and any such group is a token.
            _ if piece.iter().all(u8::is_ascii_digit) => 1,
            ..SHORT => self.under_16.add(backend, model, Key::new(piece)),
            SHORT..32 => self.under_32.add(backend, model, Key::new(piece)),
            32..64 => self.under_64.add(backend, model, Key::new(piece)),
            64..128 => self.under_128.add(backend, model, Key::new(piece)),
            _ => {
                let mut long = LongPiece::default();
                long.extend(model, piece);
                long.count(model)
            }
        }
    }
}
