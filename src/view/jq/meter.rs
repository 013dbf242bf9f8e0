//! Counts the steps and the memory of the program that runs on this thread.
//!
//! Every walk over a value pays steps, and every allocation holds bytes until it is dropped. jaq's operators take no
//! context and many cannot fail, so the counts are thread-local, and passing a limit only sets a flag. From then on
//! every loop ends early and the outputs are thrown away, which is why `try` cannot get around a limit.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

/// Steps for any input, and for each of its bytes. A step is about what one term of a program costs to evaluate.
const BASE_STEPS: usize = 5_000_000;
const STEPS_PER_INPUT_BYTE: usize = 4;

/// Memory for any input, and for each of its bytes. A built record takes about ten times its text.
const BASE_MEMORY: usize = 64 << 20;
const MEMORY_PER_INPUT_BYTE: usize = 12;

/// The time that regular expressions may search, for any input and for each of its bytes. The same pattern can take a
/// thousand times longer on one text than on another, and the engine does not tell its work, so this alone is timed.
const BASE_SEARCH_TIME: Duration = Duration::from_secs(1);
const SEARCH_TIME_PER_INPUT_BYTE: Duration = Duration::from_micros(1);

/// Reading or copying this many bytes is one step.
const BYTES_PER_STEP: usize = 32;

/// The stack that recursion may take. The rest of a 2 MiB thread is for the caller, and for what runs between checks.
const STACK_BYTES: usize = 768 << 10;

/// The deepest that a program may nest the arrays and objects that it builds.
pub(super) const DEEPEST_VALUE: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Limit {
    Steps,
    SearchTime,
    Memory,
    Recursion,
    Nesting,
}

struct Meter {
    steps_left: Cell<usize>,
    search_time_left: Cell<Duration>,
    bytes_held: Cell<usize>,
    most_bytes: Cell<usize>,
    stack_start: Cell<usize>,
    exceeded: Cell<Option<Limit>>,
}

thread_local! {
    static METER: Meter = const {
        Meter {
            steps_left: Cell::new(0),
            search_time_left: Cell::new(Duration::ZERO),
            bytes_held: Cell::new(0),
            most_bytes: Cell::new(0),
            stack_start: Cell::new(0),
            exceeded: Cell::new(None),
        }
    };
}

/// Sets the limits for a run over an input of this size.
pub(super) fn start(input_bytes: usize) {
    METER.with(|meter| {
        meter.steps_left.set(input_bytes.saturating_mul(STEPS_PER_INPUT_BYTE).saturating_add(BASE_STEPS));
        meter.most_bytes.set(input_bytes.saturating_mul(MEMORY_PER_INPUT_BYTE).saturating_add(BASE_MEMORY));
        let bytes = u32::try_from(input_bytes).unwrap_or(u32::MAX);
        meter.search_time_left.set(BASE_SEARCH_TIME + SEARCH_TIME_PER_INPUT_BYTE * bytes);
        meter.stack_start.set(stack_position());
        meter.exceeded.set(None);
    });
}

/// The first limit that the run passed.
pub(super) fn exceeded() -> Option<Limit> {
    METER.with(|meter| meter.exceeded.get())
}

#[cold]
pub(super) fn exceed(limit: Limit) {
    METER.with(|meter| {
        meter.exceeded.set(meter.exceeded.get().or(Some(limit)));
        meter.steps_left.set(0);
    });
}

/// Pays for work, and returns whether the run may go on.
#[inline]
pub(super) fn spend(steps: usize) -> bool {
    let steps_left = METER.with(|meter| {
        meter.steps_left.set(meter.steps_left.get().saturating_sub(steps));
        meter.steps_left.get()
    });
    if steps_left == 0 {
        exceed(Limit::Steps);
    }
    steps_left > 0
}

#[inline]
pub(super) fn spend_on_bytes(bytes: usize) -> bool {
    spend(bytes / BYTES_PER_STEP)
}

/// Runs a search by regular expression, which cannot be interrupted, and ends the run if their time is used up.
pub(super) fn time_search<T>(search: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let found = search();
    METER.with(|meter| match meter.search_time_left.get().checked_sub(start.elapsed()) {
        Some(left) => meter.search_time_left.set(left),
        None => exceed(Limit::SearchTime),
    });
    found
}

/// The memory that the run may still take.
pub(super) fn room() -> usize {
    METER.with(|meter| meter.most_bytes.get().saturating_sub(meter.bytes_held.get()))
}

/// Ends the run if `bytes` more would not fit, and returns whether it may go on.
pub(super) fn make_room(bytes: usize) -> bool {
    if bytes > room() {
        exceed(Limit::Memory);
    }
    spend(0)
}

/// Every recursion passes here: that of a program at its definitions, and that over a value at its iterators.
pub(super) fn check_stack() {
    if METER.with(|meter| meter.stack_start.get()).abs_diff(stack_position()) > STACK_BYTES {
        exceed(Limit::Recursion);
    }
}

#[inline(never)]
fn stack_position() -> usize {
    let local = 0u8;
    std::ptr::from_ref(std::hint::black_box(&local)).addr()
}

/// Bytes that count against the run for as long as this lives. Taking them also pays for writing them.
#[derive(Debug, Default)]
pub(super) struct Allocation(usize);

impl Allocation {
    pub(super) fn new(bytes: usize) -> Self {
        let mut allocation = Self(0);
        allocation.grow_to(bytes);
        allocation
    }

    /// Returns whether the run may go on.
    pub(super) fn grow_to(&mut self, bytes: usize) -> bool {
        let more = bytes.saturating_sub(self.0);
        if !make_room(more) {
            return false;
        }
        self.0 += more;
        METER.with(|meter| meter.bytes_held.set(meter.bytes_held.get() + more));
        spend_on_bytes(more)
    }
}

impl Clone for Allocation {
    fn clone(&self) -> Self {
        Self::new(self.0)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        METER.with(|meter| meter.bytes_held.set(meter.bytes_held.get() - self.0));
    }
}
