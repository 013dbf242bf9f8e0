//! Where the values of a document lie: its values in order, keys included, in slots of four bytes.
//!
//! | value | slots |
//! | --- | --- |
//! | key, number, `true`, `false`, `null` | [`Head`] |
//! | string | head, end |
//! | array, object | head, [`Extent`] |
//!
//! So no value has more slots than bytes, and stepping over one does not read the text.

/// The longest text whose offsets fit a head.
pub(super) const LONGEST_TEXT: usize = 1 << 30;

/// What decides the slots that a value has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    /// A number, `true`, `false` or `null`.
    Bare,
    String,
    Array,
    Object,
    /// No head says so: a key is known by its place.
    Key,
}

#[derive(Clone, Copy)]
pub(super) struct Head {
    pub(super) start: u32,
    pub(super) form: Form,
}

/// How far a container reaches from its own start and slot.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub(super) bytes: u32,
    pub(super) slots: u32,
}

/// A slot below this holds the two halves of an extent. From here on, it counts the large ones.
const FIRST_LARGE: u32 = 1 << 31;

#[derive(Debug, Default)]
pub(super) struct Tape {
    pub(super) slots: Vec<u32>,
    /// The extents that are too large for a slot.
    large: Vec<Extent>,
}

impl Head {
    #[inline]
    fn packed(start: u32, form: Form) -> u32 {
        start << 2 | form as u32 & 3
    }
}

impl Tape {
    pub(super) fn new(slots: Vec<u32>) -> Self {
        Self { slots, large: Vec::new() }
    }

    #[inline]
    pub(super) fn len(&self) -> u32 {
        self.slots.len() as u32
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&*self.slots) + size_of_val(&*self.large)
    }

    /// Adds a value that has one slot.
    #[inline]
    pub(super) fn push(&mut self, start: u32) {
        self.slots.push(Head::packed(start, Form::Bare));
    }

    #[inline]
    pub(super) fn push_string(&mut self, start: u32, end: u32) {
        self.slots.extend_from_slice(&[Head::packed(start, Form::String), end]);
    }

    /// Adds a container, and returns the slot by which to close it after its children.
    #[inline]
    pub(super) fn open(&mut self, start: u32, form: Form) -> u32 {
        self.slots.extend_from_slice(&[Head::packed(start, form), 0]);
        self.len() - 2
    }

    #[inline]
    pub(super) fn close(&mut self, slot: u32, end: u32) {
        let extent = Extent { bytes: end - self.head(slot).start, slots: self.len() - slot };
        self.slots[slot as usize + 1] = if extent.bytes < FIRST_LARGE >> 16 {
            extent.bytes << 16 | extent.slots
        } else {
            self.large.push(extent);
            FIRST_LARGE + self.large.len() as u32 - 1
        };
    }

    #[inline(always)]
    pub(super) fn head(&self, slot: u32) -> Head {
        let packed = self.slots[slot as usize];
        let form = match packed & 3 {
            0 => Form::Bare,
            1 => Form::String,
            2 => Form::Array,
            _ => Form::Object,
        };
        Head { start: packed >> 2, form }
    }

    /// The end of the string at `slot`.
    #[inline(always)]
    pub(super) fn end(&self, slot: u32) -> u32 {
        self.slots[slot as usize + 1]
    }

    /// The extent of the container at `slot`.
    #[inline(always)]
    pub(super) fn extent(&self, slot: u32) -> Extent {
        match self.slots[slot as usize + 1] {
            packed @ ..FIRST_LARGE => Extent { bytes: packed >> 16, slots: packed & 0xFFFF },
            packed => self.large_extent(packed),
        }
    }

    #[cold]
    fn large_extent(&self, packed: u32) -> Extent {
        self.large[(packed - FIRST_LARGE) as usize]
    }
}
