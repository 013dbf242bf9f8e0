//! Compiles a program with those definitions of the prelude that it needs.

use std::sync::LazyLock;

use jaq_core::{
    Compiler, Filter,
    load::{self, Arena, File, Loader},
};

use super::{
    builtins,
    context::Engine,
    message,
    rewrite::Rewriter,
    sites::Sites,
    syntax::{self, Def},
};

/// jaq's loader takes the main program only as text, so the rewritten one goes into the prelude under this name.
const MAIN: &str = "__program";

static PRELUDE: LazyLock<Vec<Def<'static>>> =
    LazyLock::new(|| load::parse(include_str!("prelude.jq"), |parser| parser.defs()).expect("the prelude is valid"));

pub(super) struct Program {
    pub(super) filter: Filter<Engine>,
    pub(super) sites: Sites,
}

/// The error is a message for the model.
pub(super) fn compile(program: &str) -> Result<Program, String> {
    let program = &*syntax::without_surrogate_pairs(program);
    let body = syntax::parse(program).map_err(|error| message::syntax_error(program, &error))?;
    let arena = Arena::default();
    let mut rewriter = Rewriter::new(&arena);
    let mut definitions = vec![rewriter.definition(Def { name: MAIN, args: Vec::new(), body })];

    // A definition calls only earlier ones, so one pass from the end finds all that are needed.
    rewriter.is_in_program = false;
    for definition in PRELUDE.iter().rev() {
        if rewriter.calls.contains(&(definition.name, definition.args.len())) {
            definitions.push(rewriter.definition(definition.clone()));
        }
    }

    let modules = Loader::new(definitions.into_iter().rev())
        .load(&arena, File { code: MAIN, path: () })
        .unwrap_or_else(|_| unreachable!("the main module is one name, and imports nothing"));
    match Compiler::default().with_funs(builtins::natives()).compile(modules) {
        Ok(filter) => Ok(Program { filter, sites: rewriter.sites }),
        Err(errors) => {
            let (name, undefined) = &errors[0].1[0];
            Err(message::undefined(program, name, undefined))
        }
    }
}

/// The name and the number of arguments of each function that a program can call.
pub(super) fn signatures() -> impl Iterator<Item = (&'static str, usize)> {
    let defined = PRELUDE.iter().map(|definition| (definition.name, definition.args.len()));
    let native = builtins::natives().map(|(name, arguments, _)| (name, arguments.len()));
    defined.chain(native).filter(|(name, _)| !name.starts_with(['_', '!']))
}
