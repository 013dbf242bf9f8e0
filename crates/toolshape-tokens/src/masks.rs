//! Turns windows of 64 bytes into a mask for each class of byte. `window` finds the pieces from those.

use super::{
    arch::Backend,
    bits::{fill, pop},
    class::{self, Class},
    layout::{JOINT_LEADS, Joint},
    model::Model,
    split::{Grammar, contraction_len},
};

/// Bytes split at once.
pub(super) const WIDTH: usize = 64;

/// Windows split at once. Their masks fill the widest vector register.
pub(super) const WINDOWS: usize = 8;

/// A window, and enough after it to read a whole key or character from any byte inside.
pub(super) type Window = [u8; 2 * WIDTH];

/// Every character that starts with a byte in this range is a Chinese one, and so a letter without case.
pub(super) const HAN_LEADS: [u8; 2] = [0xE5, 0xE9];

/// One mask for each window.
pub(super) type Row = [u64; WINDOWS];

/// The masks of several windows. Those of one class lie side by side, so that one instruction can work on them all.
#[derive(Default)]
#[repr(align(64))]
pub(super) struct Masks {
    /// These three have every byte of a letter. For o200k, a combining mark after a letter is a caseless letter.
    pub(super) upper: Row,
    pub(super) lower: Row,
    pub(super) caseless: Row,
    /// Bytes of any character but its first.
    pub(super) continuations: Row,
    /// Caseless letters that no token joins to the character before them.
    pub(super) unjoined: Row,
    /// Rare things that are left to the scalar rules: contractions, digits and spaces beyond ASCII, and a combining mark
    /// that follows no letter. Nothing from the first of them on is trusted.
    pub(super) scalar: Row,
    pub(super) digits: Row,
    pub(super) spaces: Row,
    /// ASCII white space other than the space.
    pub(super) controls: Row,
    pub(super) line_feeds: Row,
    pub(super) returns: Row,
    pub(super) slashes: Row,
    pub(super) quotes: Row,
    pub(super) commas: Row,
    pub(super) colons: Row,
}

impl Masks {
    /// Sets the masks at `index` from a window whose first `len` bytes are text.
    #[inline(always)]
    pub(super) fn set(&mut self, backend: impl Backend, model: &Model, index: usize, window: &Window, len: usize) {
        let bytes = window.first_chunk().expect("a window is wider than its masks");
        self.upper[index] = backend.within(bytes, b'A', b'Z');
        self.lower[index] = backend.within(bytes, b'a', b'z');
        self.caseless[index] = 0;
        self.continuations[index] = 0;
        self.unjoined[index] = 0;
        // The last byte is always left to the scalar rules, so that no carry leaves the window unseen.
        self.scalar[index] = 1 << len.min(WIDTH - 1);
        self.digits[index] = backend.within(bytes, b'0', b'9');
        self.spaces[index] = backend.equal(bytes, b' ');
        self.controls[index] = backend.within(bytes, b'\t', b'\r');
        self.line_feeds[index] = backend.equal(bytes, b'\n');
        self.returns[index] = backend.equal(bytes, b'\r');
        self.slashes[index] = backend.equal(bytes, b'/');
        self.quotes[index] = backend.equal(bytes, b'"');
        self.commas[index] = backend.equal(bytes, b',');
        self.colons[index] = backend.equal(bytes, b':');
        let mut apostrophes = backend.equal(bytes, b'\'');

        if backend.within(bytes, 0x80, 0xFF) != 0 {
            // Out of line, so that the common case keeps its registers.
            backend.run(
                #[inline(always)]
                || self.add_unicode(backend, model, index, window),
            );
        }
        if apostrophes != 0 {
            apostrophes &= match model.grammar {
                Grammar::O200k => (self.upper[index] | self.lower[index] | self.caseless[index]) << 1,
                Grammar::Cl100k => !(self.spaces[index] << 1),
            };
            while apostrophes != 0 {
                let at = pop(&mut apostrophes);
                self.scalar[index] |= u64::from(contraction_len(&window[at..]) > 0) << at;
            }
        }
    }

    /// Adds the characters beyond ASCII.
    ///
    /// ```text
    /// look up the class of each such character, and note it at its first byte
    /// make a mask for each class from those notes, and extend it over the character's other bytes
    /// for each Chinese character or kana after a wide character: look up whether any token joins the two
    /// ```
    #[inline(always)]
    fn add_unicode(&mut self, backend: impl Backend, model: &Model, index: usize, window: &Window) {
        let bytes = window.first_chunk().expect("a window is wider than its masks");
        let continuations = backend.within(bytes, 0x80, 0xBF);
        let han = backend.within(bytes, HAN_LEADS[0], HAN_LEADS[1]);
        let mut classes = [Class::Symbol as u8; WIDTH];
        classify::<2>(window, backend.within(bytes, 0xC0, 0xDF), &mut classes);
        classify::<3>(window, backend.within(bytes, 0xE0, 0xEF) & !han, &mut classes);
        classify::<4>(window, backend.within(bytes, 0xF0, 0xFF), &mut classes);

        let whole = |leads: u64| fill(leads, leads | continuations);
        let caseless_leads = backend.equal(&classes, Class::Caseless as u8) | han;
        let mut caseless = whole(caseless_leads);
        self.upper[index] |= whole(backend.equal(&classes, Class::Upper as u8));
        self.lower[index] |= whole(backend.equal(&classes, Class::Lower as u8));
        self.scalar[index] |= backend.within(&classes, Class::Number as u8, Class::Blank as u8);
        if model.grammar == Grammar::O200k {
            let marks = whole(backend.equal(&classes, Class::Mark as u8));
            caseless |= fill((self.upper[index] | self.lower[index] | caseless) << 1 & marks, marks);
            self.scalar[index] |= marks & !caseless;
        }
        self.caseless[index] = caseless;
        self.continuations[index] = continuations;

        // An estimate prices whole pieces, so they must stay whole.
        if !model.is_estimate {
            let after_wide = continuations << 1 & continuations << 2;
            let mut joints = caseless_leads & after_wide & backend.within(bytes, JOINT_LEADS[0], JOINT_LEADS[1]);
            let mut unjoined = 0;
            while joints != 0 {
                let at = pop(&mut joints);
                let around = window[(at - Joint::BYTES_BEFORE) % WIDTH..].first_chunk().expect("a window has room");
                unjoined |= u64::from(!model.vocabulary.may_join(Joint::new(*around))) << at;
            }
            self.unjoined[index] = unjoined;
        }
    }
}

/// Notes the classes of the characters of `LEN` bytes that start at `leads`.
#[inline(always)]
fn classify<const LEN: usize>(window: &Window, mut leads: u64, classes: &mut [u8; WIDTH]) {
    while leads != 0 {
        let at = pop(&mut leads);
        let mut code = u32::from(window[at] & 0x7F >> LEN);
        for &byte in &window[at + 1..at + LEN] {
            code = code << 6 | u32::from(byte & 0x3F);
        }
        classes[at] = class::number(code);
    }
}
