//! Runs a jq program over a document, on jaq's interpreter, within limits. `docs/queries.md` says what differs from jq.
//!
//! A program is [parsed](syntax), [rewritten](rewrite) and [compiled](compile) with the [builtins]. It runs on
//! [values](value) that point into the document's index, while the [meter] counts its steps and its memory.

mod builtins;
mod compile;
mod context;
mod message;
mod meter;
mod rewrite;
mod sites;
mod syntax;
#[cfg(test)]
mod tests;
mod value;

use std::sync::Arc;

use jaq_core::{Ctx, Vars};

use self::{
    compile::Program,
    context::{Context, Engine},
    value::{Error, Source, Value},
};
use crate::json::{Document, Node};

#[derive(Debug)]
pub(super) struct Outputs<'a> {
    /// What `jq -c` prints: one value and a line feed for each output.
    pub(super) text: String,
    pub(super) count: usize,
    pub(super) clues: Vec<Clue<'a>>,
}

#[derive(Debug)]
pub(super) struct Failure<'a> {
    /// Whole sentences for the model: the cause, where it lies, and how to mend it.
    pub(super) message: String,
    pub(super) clues: Vec<Clue<'a>>,
    /// Whether the program was stopped for its work, which it would likely repeat on another input.
    pub(super) is_over_limit: bool,
}

/// A likely reason why a program failed or found nothing. Each is about one place in the program.
#[derive(Debug)]
pub(super) enum Clue<'a> {
    /// No object that was asked for this key has it. `holder` is the first of them.
    MissingKey { key: String, holder: Node<'a> },
    /// A test against the literal `wanted`, given as JSON, never held. `value` is the first scalar that was tested.
    NeverMatched { value: Node<'a>, wanted: String },
    /// The program failed because this value's type does not allow the index or the iteration.
    WrongType { value: Node<'a> },
}

/// Why a program ended before its last output.
enum Interruption {
    Error(Error),
    TooMuchOutput,
}

/// Runs `program` on `input`, a node of `document`. It fails if it prints more than `most_bytes`.
pub(super) fn run<'a>(
    program: &str,
    document: &'a Arc<Document>,
    input: Node<'a>,
    most_bytes: usize,
) -> Result<Outputs<'a>, Failure<'a>> {
    let without_clues = |message| Failure { message, clues: Vec::new(), is_over_limit: false };
    meter::start(input.span().len());
    let Program { filter, sites } = compile::compile(program).map_err(without_clues)?;
    let context = Context::new(&filter.lut, &sites, program.matches('$').count());
    let values = filter.id.run::<Engine>((Ctx::new(context.clone(), Vars::default()), Source::input(document, input)));

    let mut outputs = Outputs { text: String::new(), count: 0, clues: Vec::new() };
    let ending = print_all(values, &mut outputs, most_bytes);
    if let Some(limit) = meter::exceeded() {
        return Err(Failure { is_over_limit: true, ..without_clues(message::exceeded(limit)) });
    }
    match ending {
        Ok(()) => Ok(Outputs { clues: sites.clues(document, None), ..outputs }),
        Err(Interruption::TooMuchOutput) => Err(without_clues(message::too_much_output(most_bytes))),
        Err(Interruption::Error(error)) => {
            let (site, wrong_type) = sites.source_of(&error);
            let message = match context.raised(&error) {
                Some(value) => message::raised_error(&value),
                None => message::runtime_error(program, error, site),
            };
            Err(Failure { message, clues: sites.clues(document, wrong_type), is_over_limit: false })
        }
    }
}

fn print_all(
    values: jaq_core::ValXs<'_, Value>,
    outputs: &mut Outputs<'_>,
    most_bytes: usize,
) -> Result<(), Interruption> {
    for value in values.take_while(|_| meter::spend(1)) {
        match value.map_err(jaq_core::Exn::get_err) {
            Ok(value) if value.print(&mut outputs.text, most_bytes.saturating_sub(1)) => outputs.text.push('\n'),
            Ok(_) => return Err(Interruption::TooMuchOutput),
            Err(Ok(error)) => return Err(Interruption::Error(error)),
            // The program called `halt`, or passed a limit.
            Err(Err(_)) => break,
        }
        outputs.count += 1;
    }
    Ok(())
}
