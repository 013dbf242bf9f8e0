//! What jaq's interpreter carries through a run, and the check that ends one.

use std::{cell::Cell, rc::Rc};

use jaq_core::{DataT, Exn, Lut, data::HasLut};

use super::{
    builtins::Patterns,
    meter,
    sites::Sites,
    value::{Error, Value},
};

/// About what a suspended generator takes, and what each variable that it can see adds.
const SUSPENDED_BYTES: usize = 512;
const VARIABLE_BYTES: usize = 64;

/// Terms are paid for in batches, which spares most of them a thread-local access.
const STEPS_PER_PAYMENT: usize = 256;

/// Names our types to jaq.
pub(super) struct Engine;

impl DataT for Engine {
    type V<'a> = Value;
    type Data<'a> = Context<'a>;
}

/// jaq keeps a clone of this in every generator that is suspended, so the count of clones measures their memory.
#[derive(Clone)]
pub(super) struct Context<'a>(Rc<Run<'a>>);

struct Run<'a> {
    terms: &'a Lut<Engine>,
    sites: &'a Sites,
    patterns: Patterns,
    /// The latest value that the program gave to `error`.
    raised: Cell<Option<Value>>,
    bytes_per_clone: usize,
    /// The terms that were evaluated since the last check.
    unpaid_steps: Cell<usize>,
}

impl<'a> Context<'a> {
    pub(super) fn new(terms: &'a Lut<Engine>, sites: &'a Sites, variables: usize) -> Self {
        let bytes_per_clone = SUSPENDED_BYTES + variables * VARIABLE_BYTES;
        Self(Rc::new(Run {
            terms,
            sites,
            patterns: Patterns::default(),
            raised: Cell::new(None),
            bytes_per_clone,
            unpaid_steps: Cell::new(0),
        }))
    }

    pub(super) fn sites(&self) -> &'a Sites {
        self.0.sites
    }

    pub(super) fn patterns(&self) -> &Patterns {
        &self.0.patterns
    }

    /// An error of the program's own.
    pub(super) fn raise(&self, value: Value) -> Error {
        self.0.raised.set(Some(value.clone()));
        Error::new(value)
    }

    /// The value of `error`, if the program raised it itself.
    pub(super) fn raised(&self, error: &Error) -> Option<Value> {
        self.0.raised.take().filter(|value| Error::new(value.clone()) == *error)
    }

    /// Pays for the terms so far, and returns whether the run may go on.
    fn pay(&self) -> bool {
        meter::spend(self.0.unpaid_steps.take())
    }

    /// Halts the program if it has passed a limit. No `try` catches that.
    pub(super) fn check(&self) -> Result<(), Exn<'a, Value>> {
        meter::check_stack();
        meter::make_room(Rc::strong_count(&self.0) * self.0.bytes_per_clone);
        if self.pay() { Ok(()) } else { Err(Exn::halt(1)) }
    }
}

impl<'a> HasLut<'a, Engine> for Context<'a> {
    /// jaq asks for its table each time that it evaluates a term, so this is where terms are counted.
    #[inline]
    fn lut(&self) -> &'a Lut<Engine> {
        let unpaid_steps = &self.0.unpaid_steps;
        unpaid_steps.set(unpaid_steps.get() + 1);
        if unpaid_steps.get() >= STEPS_PER_PAYMENT {
            self.pay();
        }
        self.0.terms
    }
}
