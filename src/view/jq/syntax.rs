//! Parses a program with jaq, within bounds that keep every recursion over it shallow.

use std::borrow::Cow;

use jaq_core::{
    load::{
        Lexer, Parser,
        lex::{self, StrPart, Tok, Token},
        parse::{self, BinaryOp},
    },
    path::Part,
};
use regex::Captures;

use crate::{json::unescaped, lazy_regex::regex};

pub(super) type Term<'s> = parse::Term<&'s str>;
pub(super) type Def<'s> = parse::Def<&'s str>;
pub(super) type Pattern<'s> = parse::Pattern<&'s str>;

const LONGEST_PROGRAM: usize = 16 << 10;

/// The lexer recurses on brackets before anything can tell which of them are inside strings, so all of them count.
const MOST_BRACKETS: usize = 400;

/// The longest list, such as `"a", "b", "c"`. Until it is balanced, it is a chain that is dropped recursively.
const MOST_COMMAS: usize = 2_000;

/// The most levels that terms may nest. Each stage of a pipeline is one, and so is each member of an object.
const DEEPEST_PROGRAM: usize = 100;

pub(super) enum SyntaxError<'s> {
    TooLarge,
    /// `rest` is a part of the program that starts where something else was expected.
    Unexpected {
        expected: Cow<'static, str>,
        rest: &'s str,
    },
}

/// jaq's lexer takes no surrogate pairs, by which JSON escapes an emoji.
pub(super) fn without_surrogate_pairs(program: &str) -> Cow<'_, str> {
    if !program.contains(r"\u") {
        return program.into();
    }
    regex!(r"(?i-u)\\\\|(\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})").replace_all(program, |escape: &Captures| {
        escape.get(1).map_or(escape[0].to_owned(), |pair| unescaped(&format!("\"{}\"", pair.as_str())).into_owned())
    })
}

pub(super) fn parse(program: &str) -> Result<Term<'_>, SyntaxError<'_>> {
    if program.len() > LONGEST_PROGRAM
        || program.matches(['(', '[', '{']).count() > MOST_BRACKETS
        || program.matches(',').count() > MOST_COMMAS
    {
        return Err(SyntaxError::TooLarge);
    }
    let tokens = Lexer::new(program).lex().map_err(|errors| {
        let (expected, rest) = &errors[0];
        let expected =
            if matches!(expected, lex::Expect::Token) { "an operator or a filter" } else { expected.as_str() };
        SyntaxError::Unexpected { expected: expected.into(), rest }
    })?;
    if parser_depth(&tokens) > DEEPEST_PROGRAM {
        return Err(SyntaxError::TooLarge);
    }
    let mut term = Parser::new(&tokens).parse(Parser::term).map_err(|errors| {
        let (expected, found) = &errors[0];
        SyntaxError::Unexpected { expected: in_words(expected), rest: Token::opt_as_str(*found, program) }
    })?;
    if balance(&mut term, DEEPEST_PROGRAM) { Ok(term) } else { Err(SyntaxError::TooLarge) }
}

fn in_words(expected: &parse::Expect<&str>) -> Cow<'static, str> {
    match expected {
        parse::Expect::Just(token) => format!("`{token}`").into(),
        parse::Expect::Term => "a filter or a value".into(),
        parse::Expect::Nothing => "`|`, another operator or the end".into(),
        parse::Expect::AssocOp => "`and` or `or` between two comparisons".into(),
        other => other.as_str().to_owned().into(),
    }
}

/// A bound on how deep the parser recurses: once for each bracket, and at most once for each of these tokens.
fn parser_depth(tokens: &[Token<&str>]) -> usize {
    let recurses = |token: &&Token<&str>| {
        matches!(token.0, "-" | "def" | "if" | "try" | "label" | "reduce" | "foreach" | "|")
            || matches!(token.0, "=" | "|=" | "+=" | "-=" | "*=" | "/=" | "%=" | "//=")
    };
    let inner_depth = |token: &Token<&str>| match &token.1 {
        Tok::Block(inner) => 1 + parser_depth(inner),
        Tok::Str(parts) => {
            let depth =
                |part: &_| if let StrPart::Term(block) = part { parser_depth(std::slice::from_ref(block)) } else { 0 };
            parts.iter().map(depth).max().unwrap_or(0)
        }
        _ => 0,
    };
    tokens.iter().filter(recurses).count() + tokens.iter().map(inner_depth).max().unwrap_or(0)
}

/// Turns each chain of commas into a balanced tree, and returns whether the term then nests at most `levels` deep.
///
/// jaq compiles the children of a term, such as an object's members, into a chain. So each of them counts as a level,
/// and so does each term that the rewriter will put in between.
fn balance(term: &mut Term<'_>, levels: usize) -> bool {
    if let Term::BinOp(_, BinaryOp::Comma, _) = term {
        let mut items = comma_items(std::mem::take(term));
        let levels = levels.checked_sub(2 * items.len().next_power_of_two().ilog2() as usize);
        let fits = levels.is_some_and(|levels| items.iter_mut().all(|item| balance(item, levels)));
        *term = comma_tree(&mut items);
        return fits;
    }
    let mut children = Children::default();
    children.add_those_of(term);
    levels
        .checked_sub(children.levels.max(1))
        .is_some_and(|levels| children.terms.into_iter().all(|child| balance(child, levels)))
}

fn comma_items(mut term: Term<'_>) -> Vec<Term<'_>> {
    let mut items = Vec::new();
    while let Term::BinOp(left, BinaryOp::Comma, right) = term {
        items.push(*right);
        term = *left;
    }
    items.push(term);
    items.reverse();
    items
}

fn comma_tree<'s>(items: &mut [Term<'s>]) -> Term<'s> {
    if let [only] = items {
        return std::mem::take(only);
    }
    let (left, right) = items.split_at_mut(items.len() / 2);
    Term::BinOp(Box::new(comma_tree(left)), BinaryOp::Comma, Box::new(comma_tree(right)))
}

/// The terms directly inside a term, and the levels that jaq puts between it and them.
#[derive(Default)]
struct Children<'t, 's> {
    terms: Vec<&'t mut Term<'s>>,
    levels: usize,
}

impl<'t, 's> Children<'t, 's> {
    fn add_those_of(&mut self, term: &'t mut Term<'s>) {
        match term {
            Term::Id | Term::Recurse | Term::Num(_) | Term::Break(_) | Term::Var(_) | Term::Arr(None) => {}
            Term::Arr(Some(inner)) | Term::Neg(inner) | Term::Label(_, inner) => self.terms.push(inner),
            Term::Str(_, parts) => {
                self.terms.extend(parts.iter_mut().filter_map(|part| match part {
                    StrPart::Term(inner) => Some(inner),
                    _ => None,
                }));
                self.levels = 2 * self.terms.len();
            }
            Term::Obj(members) => {
                self.levels = members.len() + 1;
                self.terms.extend(members.iter_mut().flat_map(|(key, value)| [Some(key), value.as_mut()]).flatten());
            }
            Term::BinOp(left, operator, right) => {
                self.terms.extend([&mut **left, right]);
                match operator {
                    BinaryOp::Pipe(Some(pattern)) => self.add_pattern(pattern),
                    BinaryOp::Assign | BinaryOp::Update | BinaryOp::UpdateMath(_) | BinaryOp::UpdateAlt => {
                        self.levels = 4
                    }
                    BinaryOp::Cmp(_) => self.levels = 2,
                    _ => {}
                }
            }
            Term::Fold(_, source, pattern, parts) => {
                self.levels = 4;
                self.terms.extend(parts.iter_mut().chain([&mut **source]));
                self.add_pattern(pattern);
            }
            Term::TryCatch(body, handler) => {
                self.terms.extend([Some(&mut **body), handler.as_deref_mut()].into_iter().flatten())
            }
            Term::IfThenElse(branches, otherwise) => {
                self.levels = branches.len();
                self.terms.extend(branches.iter_mut().flat_map(|(condition, then)| [condition, then]));
                self.terms.extend(otherwise.as_deref_mut());
            }
            Term::Def(definitions, body) => {
                self.levels = 3;
                self.terms.extend(definitions.iter_mut().map(|definition| &mut definition.body).chain([&mut **body]));
            }
            Term::Call(_, arguments) => {
                self.levels = arguments.len() + 1;
                self.terms.extend(arguments);
            }
            Term::Path(head, path) => {
                self.levels = path.0.len() + 1;
                self.terms.push(head);
                for (part, _) in &mut path.0 {
                    match part {
                        Part::Index(key) => self.terms.push(key),
                        Part::Range(start, end) => self.terms.extend(start.iter_mut().chain(end)),
                    }
                }
            }
        }
    }

    fn add_pattern(&mut self, pattern: &'t mut Pattern<'s>) {
        self.levels += 1;
        match pattern {
            Pattern::Var(_) => {}
            Pattern::Arr(elements) => elements.iter_mut().for_each(|element| self.add_pattern(element)),
            Pattern::Obj(members) => {
                for (key, inner) in members {
                    self.terms.push(key);
                    self.add_pattern(inner);
                }
            }
        }
    }
}
