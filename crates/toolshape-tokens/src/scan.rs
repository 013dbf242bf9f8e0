//! The main loop: splits a text and adds up its pieces.
//!
//! ```text
//! while text is left:
//!     split the next 64 bytes
//!     if no piece is known to end there: split one piece with the scalar rules, and count it
//!     else:
//!         count the single bytes and the numbers, which are one token each, from their masks
//!         look up each other piece in the cache for its size; queue it if it is not there
//! count what is queued
//! ```

use std::cell::Cell;

use super::{
    arch::Backend,
    cache::Cache,
    key::Key,
    long::LongPiece,
    model::Model,
    split::Grammar,
    window::{self, Pieces, Window, pop},
};

/// Keys read from a window between tests for its end.
const GROUP: usize = 4;

/// How far ahead of the window the text is fetched from memory.
const PREFETCH_BYTES: usize = 1024;

/// One thread's memory of pieces, for all models. With their queues they take 1.9 MB.
struct Caches {
    short: Cache<16, 98304>,
    medium: Cache<32, 4096>,
    long: Cache<64, 1024>,
    longest: Cache<128, 256>,
}

thread_local!(static CACHES: Cell<Option<Box<Caches>>> = const { Cell::new(None) });

pub(super) fn count(backend: impl Backend, model: &Model, text: &str) -> usize {
    // Taken out and put back, so that a panic cannot leave pieces queued for the next text.
    let mut caches = CACHES.try_with(Cell::take).ok().flatten().unwrap_or_else(Caches::new);
    let total = match model.grammar {
        // A copy of the loop for each grammar, with the other's rules compiled out.
        Grammar::O200k => backend.run(
            #[inline(always)]
            || caches.count(backend, Grammar::O200k, model, text),
        ),
        Grammar::Cl100k => backend.run(
            #[inline(always)]
            || caches.count(backend, Grammar::Cl100k, model, text),
        ),
    };
    // This fails only while the thread ends, when the caches are of no more use.
    let _ = CACHES.try_with(|slot| slot.set(Some(caches)));
    total
}

impl Caches {
    #[cold]
    fn new() -> Box<Self> {
        Box::new(Self { short: Cache::new(), medium: Cache::new(), long: Cache::new(), longest: Cache::new() })
    }

    #[inline(always)]
    fn count(&mut self, backend: impl Backend, grammar: Grammar, model: &Model, text: &str) -> usize {
        let bytes = text.as_bytes();
        // Windows near the end are read from a padded copy.
        let tail_start = bytes.len().saturating_sub(size_of::<Window>());
        let mut tail = [0; 2 * size_of::<Window>()];
        tail[..bytes.len() - tail_start].copy_from_slice(&bytes[tail_start..]);

        let window_at = |at: usize| {
            let window = bytes[at..].first_chunk().or_else(|| tail[at - tail_start..].first_chunk());
            window.expect("the copy is padded with a whole window")
        };

        let mut at = 0;
        let mut total = 0;
        // A window's pieces are added after the next window is split. Splitting is a long chain of dependent steps, and
        // this gives the processor other work meanwhile.
        let mut previous = (window_at(0), Pieces::NONE);
        while at < bytes.len() {
            let window = window_at(at);
            backend.prefetch(window.as_ptr().wrapping_add(PREFETCH_BYTES));
            let pieces = window::split(backend, grammar, window, bytes.len() - at);
            at += pieces.len();
            total += self.add_window(backend, model, previous.0, previous.1);
            if pieces.len() == 0 {
                let len = grammar.piece_len(&text[at..]);
                total += backend.run(
                    #[inline(always)]
                    || self.add_piece(backend, model, &bytes[at..at + len]),
                );
                at += len;
            }
            previous = (window, pieces);
        }
        // The last piece of a text is never sure in a window, so `previous` has none left.
        total
            + self.short.flush(backend, model)
            + self.medium.flush(backend, model)
            + self.long.flush(backend, model)
            + self.longest.flush(backend, model)
    }

    /// Counts or queues all but the last piece to start in a window.
    #[inline(always)]
    fn add_window(&mut self, backend: impl Backend, model: &Model, window: &Window, pieces: Pieces) -> usize {
        let Pieces { starts, single, common } = pieces;
        // The last piece to start is not known to its end, so it is left to the next window.
        let whole = starts & u64::MAX >> 1 >> starts.leading_zeros();
        let lasts = starts >> 1;
        let single = whole & if model.is_estimate { single } else { single | common };
        let mut total = single.count_ones() as usize;
        // The first bytes of pieces too long for the short cache: none of 15 bytes from there is a last byte.
        let mut unbroken = !lasts;
        for reach in [1, 2, 4, 7] {
            unbroken &= unbroken >> reach;
        }
        // The first byte of the next piece among `firsts`, and how many follow it.
        let next = |firsts: &mut u64| {
            let first = pop(firsts);
            (first, lasts.wrapping_shr(first as u32).trailing_zeros() as usize)
        };

        let mut short = whole & !single & !unbroken;
        let len = short.count_ones() as usize;
        // Whole groups are written, wanted or not, since a loop that ends at random costs more than a few spare keys.
        for group in &mut self.short.room().as_chunks_mut::<GROUP>().0[..len.div_ceil(GROUP)] {
            for key in group {
                *key = Key::read(window, next(&mut short));
            }
        }
        total += self.short.commit(backend, model, len);

        let mut long = whole & !single & unbroken;
        while long != 0 {
            total += match next(&mut long) {
                piece @ (_, ..31) => self.medium.add(backend, model, Key::read(window, piece)),
                piece => self.long.add(backend, model, Key::read(window, piece)),
            };
        }
        total
    }

    #[inline(always)]
    fn add_piece(&mut self, backend: impl Backend, model: &Model, piece: &[u8]) -> usize {
        match piece.len() {
            1 => 1,
            ..4 if piece.iter().all(u8::is_ascii_digit) => 1,
            ..16 => self.short.add(backend, model, Key::new(piece)),
            16..32 => self.medium.add(backend, model, Key::new(piece)),
            32..64 => self.long.add(backend, model, Key::new(piece)),
            64..128 => self.longest.add(backend, model, Key::new(piece)),
            _ => {
                let mut long = LongPiece::default();
                long.extend(model, piece);
                long.count(model)
            }
        }
    }
}
