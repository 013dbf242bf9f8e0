//! Where the values of a document lie: its values in order, keys included, in slots of four bytes.
//!
//! | value | slots |
//! | --- | --- |
//! | key, number, `true`, `false`, `null` | [`Head`] |
//! | string | head, [`StringEnd`] |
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
    /// A key too, though that has no second slot.
    String,
    Array,
    Object,
}

/// Where a value starts, and its form.
#[derive(Clone, Copy)]
pub(super) struct Head(pub(super) u32);

#[derive(Clone, Copy)]
pub(super) struct StringEnd {
    pub(super) end: u32,
    pub(super) has_escapes: bool,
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
    #[inline(always)]
    fn new(start: u32, form: Form) -> Self {
        Self(start << 2 | form as u32)
    }

    #[inline(always)]
    pub(super) fn start(self) -> usize {
        (self.0 >> 2) as usize
    }

    #[inline(always)]
    pub(super) fn form(self) -> Form {
        match self.0 & 3 {
            0 => Form::Bare,
            1 => Form::String,
            2 => Form::Array,
            _ => Form::Object,
        }
    }
}

impl Tape {
    pub(super) fn new(slots: Vec<u32>) -> Self {
        Self { slots, large: Vec::new() }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> u32 {
        self.slots.len() as u32
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&*self.slots) + size_of_val(&*self.large)
    }

    /// Adds a key, or a value that has one slot.
    #[inline(always)]
    pub(super) fn push(&mut self, start: u32, form: Form) {
        self.slots.push(Head::new(start, form).0);
    }

    #[inline(always)]
    pub(super) fn push_string(&mut self, start: u32, StringEnd { end, has_escapes }: StringEnd) {
        self.push(start, Form::String);
        self.slots.push(end << 1 | u32::from(has_escapes));
    }

    /// Adds a container, and returns the slot by which to close it after its children.
    #[inline(always)]
    pub(super) fn open(&mut self, start: u32, form: Form) -> u32 {
        self.push(start, form);
        self.slots.push(0);
        self.len() - 2
    }

    #[inline(always)]
    pub(super) fn close(&mut self, slot: u32, end: u32) {
        let extent = Extent { bytes: end - self.head(slot).start() as u32, slots: self.len() - slot };
        self.slots[slot as usize + 1] = if extent.bytes < FIRST_LARGE >> 16 {
            extent.bytes << 16 | extent.slots
        } else {
            self.large.push(extent);
            FIRST_LARGE + self.large.len() as u32 - 1
        };
    }

    #[inline(always)]
    pub(super) fn head(&self, slot: u32) -> Head {
        Head(self.slots[slot as usize])
    }

    /// The end of the string at `slot`.
    #[inline(always)]
    pub(super) fn end(&self, slot: u32) -> StringEnd {
        let packed = self.slots[slot as usize + 1];
        StringEnd { end: packed >> 1, has_escapes: packed & 1 == 1 }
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
