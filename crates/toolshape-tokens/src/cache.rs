//! Counts pieces of one size, in batches: from a cache if it can, then from the table of words, then by merging.
//!
//! Each stage is a short loop over a whole batch, without a branch that depends on the piece, and asks for the memory
//! that the next will read.

use std::{hint::select_unpredictable, mem::take, ops::Range};

use super::{
    arch::{Backend, GROUP},
    bits::pop,
    key::{ABSENT, Key, MOST_KEYS},
    layout::{PAD, SHORT, WAYS, reduce},
    masks::WIDTH,
    merge::{MOST_LANES, Merger},
    model::Model,
};

/// An entry's value is a count below this, or this plus the lane in which its piece waits to be merged.
const FIRST_LANE: u8 = ABSENT - MOST_LANES as u8;

/// Up to this many pieces are looked up one by one, as misses are. The stages of a batch would take longer to start.
const FEW_PIECES: usize = 6;

/// XORed with a home way, these give the other ways. There are four, since a remainder by three is slow.
const OTHER_WAYS: [usize; 4] = [1, 2, 3, 2];

/// The count that a value is, or else 0.
#[inline(always)]
fn count_in(value: u8) -> u8 {
    select_unpredictable(value < FIRST_LANE, value, 0)
}

/// Entries in sets of `WAYS`, aligned to the lines of the processor's cache.
struct Slots<const N: usize, const SLOTS: usize>(Box<[u8]>);

impl<const N: usize, const SLOTS: usize> Slots<N, SLOTS> {
    const LINE: usize = 64;

    fn new() -> Self {
        Self(vec![PAD; SLOTS * N + Self::LINE].into())
    }

    #[inline(always)]
    fn all(&mut self) -> &mut [[u8; N]; SLOTS] {
        let skipped = self.0.as_ptr().addr().wrapping_neg() % Self::LINE;
        self.0[skipped..].as_chunks_mut().0.first_chunk_mut().expect("there is a line to spare")
    }

    /// The tag gives one piece a different set under each model, so an entry need not say whose it is.
    #[inline(always)]
    fn home(hash: u64, model: &Model) -> usize {
        reduce(hash, SLOTS) ^ (usize::from(model.tag) * WAYS)
    }
}

/// The counts of up to `SLOTS` pieces of fewer than `N` bytes, and a queue of up to `QUEUE` pieces to look up.
/// Entries are matched by their bytes.
///
/// A piece has a home slot, and only that is tried at first. Found elsewhere in the same set, it moves home.
///
/// Each method that returns a number returns the tokens in whichever pieces, new or earlier, it has now counted.
pub(super) struct Cache<const N: usize, const SLOTS: usize, const QUEUE: usize> {
    slots: Slots<N, SLOTS>,
    /// The first `queued` of these have not been looked up yet.
    queue: Box<[Key<N>; QUEUE]>,
    queued: usize,
    /// Pieces whose count was not in their home slot.
    misses: Vec<Key<N>>,
    merger: Merger<N>,
    /// How often a miss had each value. Only the lanes' figures are read, but to tally all takes no branch.
    occurrences: [usize; 256],
}

impl<const N: usize, const SLOTS: usize, const QUEUE: usize> Cache<N, SLOTS, QUEUE> {
    /// With this many pieces waiting, they are looked up, since those of one more window, in whole groups, might not fit.
    const BATCH: usize = QUEUE - MOST_KEYS - GROUP;

    pub(super) fn new() -> Self {
        Self {
            slots: Slots::new(),
            queue: Box::new([Key::EMPTY; QUEUE]),
            queued: 0,
            misses: Vec::with_capacity(QUEUE),
            merger: Merger::new(),
            occurrences: [0; 256],
        }
    }

    /// Room for new pieces, which `commit` then adds.
    #[inline(always)]
    pub(super) fn room(&mut self) -> &mut [Key<N>; MOST_KEYS] {
        self.queue[self.queued..].first_chunk_mut().expect("a window's pieces fit after a batch")
    }

    /// Queues `len` pieces from `room`.
    #[inline(always)]
    pub(super) fn commit(&mut self, backend: impl Backend, model: &Model, len: usize) -> usize {
        self.queued += len;
        if self.queued < Self::BATCH { 0 } else { self.advance(backend, model) }
    }

    /// Queues one piece.
    #[inline(always)]
    pub(super) fn add(&mut self, backend: impl Backend, model: &Model, key: Key<N>) -> usize {
        self.room()[0] = key;
        self.commit(backend, model, 1)
    }

    /// Counts all the pieces still queued.
    #[inline(always)]
    pub(super) fn flush(&mut self, backend: impl Backend, model: &Model) -> usize {
        let mut total = 0;
        if self.queued > FEW_PIECES {
            total += self.advance(backend, model);
        }
        for index in 0..take(&mut self.queued) {
            self.misses.push(self.queue[index]);
        }
        total += self.count_any_misses(backend, model);
        if self.merger.is_empty() { total } else { total + self.merge(backend, model) }
    }

    /// Counts the earlier misses, whose words have come from memory by now, and then looks up the queue.
    #[inline(always)]
    fn advance(&mut self, backend: impl Backend, model: &Model) -> usize {
        self.count_any_misses(backend, model)
            + backend.run(
                #[inline(always)]
                || self.count_queue(backend, model),
            )
    }

    /// Runs `count_misses` in a function of its own, if there are any.
    #[inline(always)]
    fn count_any_misses(&mut self, backend: impl Backend, model: &Model) -> usize {
        if self.misses.is_empty() {
            0
        } else {
            backend.run(
                #[inline(always)]
                || self.count_misses(backend, model),
            )
        }
    }

    /// ```text
    /// hash each queued piece to its home slot
    /// ask for those slots
    /// read the value in each slot that holds its piece
    /// add up the values that are counts; the other pieces are misses, so ask for their words
    /// ```
    #[inline(always)]
    fn count_queue(&mut self, backend: impl Backend, model: &Model) -> usize {
        let slots = &*self.slots.all();
        let len = take(&mut self.queued);
        // The last group is filled with empty keys, which are absent from any slot.
        self.queue[len..][..GROUP].fill(Key::EMPTY);
        let queue = &self.queue[..len.next_multiple_of(GROUP)];
        let groups = queue.as_chunks::<GROUP>().0;

        let mut homes = [&slots[0]; QUEUE];
        for (key, home) in queue.iter().zip(&mut homes) {
            *home = &slots[Slots::<N, SLOTS>::home(key.hash(), model)];
        }
        let homes = homes[..queue.len()].as_chunks::<GROUP>().0;
        for homes in homes {
            homes.iter().for_each(|&home| backend.prefetch(home));
        }
        let mut values = [ABSENT; QUEUE];
        for ((keys, homes), values) in groups.iter().zip(homes).zip(values.as_chunks_mut().0) {
            *values = backend.values(keys, homes);
        }

        let mut total = 0;
        for (keys, values) in queue[..len].chunks(WIDTH).zip(values.as_chunks().0) {
            total += usize::from(values.iter().map(|&value| u16::from(count_in(value))).sum::<u16>());
            let mut missed = backend.within(values, FIRST_LANE, ABSENT) & u64::MAX >> (WIDTH - keys.len());
            while missed != 0 {
                let key = &keys[pop(&mut missed)];
                if N == SHORT {
                    backend.prefetch(model.vocabulary.words(key.hash()));
                }
                self.misses.push(*key);
            }
        }
        total
    }

    /// Places the misses, and runs the merger whenever they have nearly filled it.
    #[inline(always)]
    fn count_misses(&mut self, backend: impl Backend, model: &Model) -> usize {
        let mut total = 0;
        let mut done = 0;
        while done < self.misses.len() {
            // Even if all of these are new, each gets a lane.
            let end = self.misses.len().min(done + self.merger.free_lanes());
            total += self.place_misses(backend, model, done..end);
            done = end;
            if self.merger.is_nearly_full() {
                total += self.merge(backend, model);
            }
        }
        self.misses.clear();
        total
    }

    /// ```text
    /// for each miss:
    ///     take its value from elsewhere in its set, or else from the table of words, or else give it a lane
    ///     put it in its home slot, and move what was there to another way of the set
    ///     if the value is a count, add it; if it is a lane, note one more occurrence
    /// ```
    #[inline(always)]
    fn place_misses(&mut self, backend: impl Backend, model: &Model, range: Range<usize>) -> usize {
        let sets = self.slots.all().as_chunks_mut::<WAYS>().0;
        let mut total = 0;
        for (index, key) in self.misses[range].iter().enumerate() {
            let hash = key.hash();
            let slot = Slots::<N, SLOTS>::home(hash, model);
            let set = &mut sets[slot / WAYS];
            let home = slot % WAYS;
            let (way, cached) = key.find(backend, set);
            // `ABSENT` is the greatest value, and the next free lane the greatest in use.
            let known = cached.min(model.vocabulary.word_count(backend, key, hash));
            let value = known.min(FIRST_LANE + self.merger.offer(key, known == ABSENT));

            // A new piece needs a free way. If there is none, the others take turns to be dropped.
            let free = backend.find(set, &Key::EMPTY.0);
            let spare = select_unpredictable(free < WAYS, free, home ^ OTHER_WAYS[index % OTHER_WAYS.len()]);
            set[select_unpredictable(cached == ABSENT, spare, way) % WAYS] = set[home];
            set[home] = key.to_entry(value);

            total += usize::from(count_in(value));
            let occurrences = &mut self.occurrences[usize::from(value)];
            *occurrences = occurrences.wrapping_add(1);
        }
        total
    }

    /// Runs the merger, and gives each waiting entry its count.
    #[inline(always)]
    fn merge(&mut self, backend: impl Backend, model: &Model) -> usize {
        backend.run(
            #[inline(always)]
            || {
                self.merger.run(backend, &model.vocabulary);
                let sets = self.slots.all().as_chunks_mut::<WAYS>().0;
                let mut total = 0;
                let of_lanes = &mut self.occurrences[FIRST_LANE.into()..];
                for ((key, tokens), occurrences) in self.merger.drain().zip(of_lanes) {
                    let count = model.price(tokens, key);
                    let set = &mut sets[Slots::<N, SLOTS>::home(key.hash(), model) / WAYS];
                    let (way, value) = key.find(backend, set);
                    // The entry may have been dropped meanwhile.
                    if value != ABSENT {
                        set[way][N - 1] = count as u8;
                    }
                    total += count * take(occurrences);
                }
                total
            },
        )
    }
}
