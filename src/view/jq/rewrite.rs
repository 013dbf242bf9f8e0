//! Turns a parsed program into one that is bounded, behaves as in jq, and leaves clues.
//!
//! | the program has | it becomes | because |
//! | --- | --- | --- |
//! | a definition, a comma, a closure | a check of the limits first | all repetition passes one of them, or an iterator of ours |
//! | `a \|= f`, `a = b`, `a += b` | an update of each path of `a` | jaq's updates create missing keys, and refuse `first` and `try` |
//! | `reduce`, `foreach` | one whose update has a single output | jq keeps the last output, where jaq branches |
//! | `.a.b[]`, `. == "x"`, `test("x")` | a call of a [site](super::sites) | sites are quicker, and leave clues |
//!
//! The names that this adds start with `!`, so a program can neither call nor redefine them.

use jaq_core::{
    ValT,
    load::{Arena, lex::StrPart, parse::BinaryOp},
    ops::Cmp,
    path::{Opt, Part, Path},
};

use super::{
    sites::{Outcome, PathSite, Sites, Step, TestSite},
    syntax::{Def, Pattern, Term},
    value::Value,
};

/// The builtins that test their input against their first argument.
const TESTS: [&str; 9] = ["IN", "capture", "contains", "endswith", "index", "inside", "match", "startswith", "test"];

pub(super) struct Rewriter<'s> {
    arena: &'s Arena,
    pub(super) sites: Sites,
    /// The name and the number of arguments of each call.
    pub(super) calls: Vec<(&'s str, usize)>,
    /// False once the program is done, while the definitions that it needs from the prelude are rewritten.
    pub(super) is_in_program: bool,
    /// The names of the program's own definitions that take arguments.
    own_functions: Vec<&'s str>,
}

fn call<'s>(name: &'s str, arguments: impl Into<Vec<Term<'s>>>) -> Term<'s> {
    Term::Call(name, arguments.into())
}

fn binary<'s>(left: Term<'s>, operator: BinaryOp<&'s str>, right: Term<'s>) -> Term<'s> {
    Term::BinOp(Box::new(left), operator, Box::new(right))
}

fn pipe<'s>(left: Term<'s>, right: Term<'s>) -> Term<'s> {
    if matches!(left, Term::Id) { right } else { binary(left, BinaryOp::Pipe(None), right) }
}

fn bind<'s>(value: Term<'s>, variable: &'s str, body: Term<'s>) -> Term<'s> {
    binary(value, BinaryOp::Pipe(Some(Pattern::Var(variable))), body)
}

fn array(elements: Term<'_>) -> Term<'_> {
    Term::Arr(Some(Box::new(elements)))
}

fn checked(term: Term<'_>) -> Term<'_> {
    pipe(call("!check", []), term)
}

fn string(text: &str) -> Term<'_> {
    Term::Str(None, vec![StrPart::Str(text)])
}

/// The value of a string or a number that is written out.
fn literal(term: &Term<'_>) -> Option<Value> {
    match term {
        Term::Num(spelling) => Value::from_num(spelling).ok(),
        Term::Neg(number) => (-literal(number)?).ok(),
        Term::Str(None, parts) => {
            let mut text = String::new();
            for part in parts {
                match part {
                    StrPart::Str(plain) => text.push_str(plain),
                    StrPart::Char(escaped) => text.push(*escaped),
                    StrPart::Term(_) => return None,
                }
            }
            Some(text.into())
        }
        _ => None,
    }
}

/// The first literal of `"a"`, `"a", "b"` or `["a", "b"]`.
fn first_literal(mut term: &Term<'_>) -> Option<Value> {
    while let Term::Arr(Some(first)) | Term::BinOp(first, BinaryOp::Comma, _) = term {
        term = first;
    }
    literal(term)
}

/// The comparison that holds when the two sides change places.
fn mirrored(comparison: Cmp) -> Cmp {
    match comparison {
        Cmp::Lt => Cmp::Gt,
        Cmp::Le => Cmp::Ge,
        Cmp::Gt => Cmp::Lt,
        Cmp::Ge => Cmp::Le,
        Cmp::Eq | Cmp::Ne => comparison,
    }
}

impl<'s> Rewriter<'s> {
    pub(super) fn new(arena: &'s Arena) -> Self {
        Self { arena, sites: Sites::default(), calls: Vec::new(), is_in_program: true, own_functions: Vec::new() }
    }

    pub(super) fn definition(&mut self, Def { name, args, body }: Def<'s>) -> Def<'s> {
        let takes_closures = self.is_in_program && !args.is_empty();
        if takes_closures {
            self.own_functions.push(name);
        }
        let mut body = self.term(body);
        if takes_closures && args.iter().any(|argument| !argument.starts_with('$')) {
            // Tail calls could chain closures without end, and dropping the chain would overflow the stack.
            body = pipe(body, Term::Id);
        }
        Def { name, args, body: checked(body) }
    }

    fn term(&mut self, term: Term<'s>) -> Term<'s> {
        match term {
            Term::Id | Term::Num(_) | Term::Break(_) | Term::Arr(None) => term,
            Term::Recurse => call("!recurse", []),
            Term::Var("$__loc__") => self.call("_location", Vec::new()),
            Term::Var(_) => term,
            Term::Str(format, parts) => self.string(format, parts),
            Term::Arr(Some(elements)) => Term::Arr(Some(self.boxed(elements))),
            Term::Obj(members) => self.object(members),
            Term::Neg(operand) => Term::Neg(self.boxed(operand)),
            Term::BinOp(left, operator, right) => self.operation(*left, operator, *right),
            Term::Label(name, body) => Term::Label(name, self.boxed(body)),
            Term::Fold(name, source, pattern, arguments) => self.fold(name, source, pattern, arguments),
            Term::TryCatch(body, handler) => Term::TryCatch(self.boxed(body), handler.map(|term| self.boxed(term))),
            Term::IfThenElse(branches, otherwise) => self.conditional(branches, otherwise),
            Term::Def(definitions, body) => {
                Term::Def(definitions.into_iter().map(|each| self.definition(each)).collect(), self.boxed(body))
            }
            Term::Call(name, arguments) => self.call(name, arguments),
            Term::Path(head, path) => self.path(*head, path.0),
        }
    }

    fn boxed(&mut self, mut term: Box<Term<'s>>) -> Box<Term<'s>> {
        *term = self.term(std::mem::take(&mut term));
        term
    }

    /// The position of the last of `count` sites, as an argument for the native filter that evaluates it.
    fn last_of(&self, count: usize) -> Term<'s> {
        Term::Num(self.arena.alloc((count - 1).to_string()))
    }

    fn conditional(&mut self, branches: Vec<(Term<'s>, Term<'s>)>, otherwise: Option<Box<Term<'s>>>) -> Term<'s> {
        let branches = branches.into_iter().map(|(condition, then)| (self.term(condition), self.term(then))).collect();
        Term::IfThenElse(branches, otherwise.map(|term| self.boxed(term)))
    }

    /// jaq concatenates the parts each time, so escapes are joined to the text around them here.
    fn string(&mut self, format: Option<&'s str>, parts: Vec<StrPart<&'s str, Term<'s>>>) -> Term<'s> {
        self.calls.extend(format.map(|name| (name, 0)));
        let mut joined = Vec::new();
        let mut text = String::new();
        for part in parts {
            match part {
                StrPart::Str(plain) => text.push_str(plain),
                StrPart::Char(escaped) => text.push(escaped),
                StrPart::Term(term) => {
                    joined.extend(self.text_part(std::mem::take(&mut text)));
                    joined.push(StrPart::Term(self.term(term)));
                }
            }
        }
        joined.extend(self.text_part(text));
        Term::Str(format, joined)
    }

    fn text_part(&self, text: String) -> Option<StrPart<&'s str, Term<'s>>> {
        (!text.is_empty()).then(|| StrPart::Str(self.arena.alloc(text).as_str()))
    }

    /// jaq would make an object of each member and merge them. This adds each member to one object.
    fn object(&mut self, members: Vec<(Term<'s>, Option<Term<'s>>)>) -> Term<'s> {
        let mut object = Term::Obj(Vec::new());
        for (key, value) in members {
            let (key, value) = match (key, value) {
                (key, Some(value)) => (key, value),
                (Term::Var(name), None) => (string(&name[1..]), Term::Var(name)),
                // The key is evaluated once, since a copy for each use would double with each level of nesting.
                (key, None) if literal(&key).is_none() => {
                    let value = Term::Path(Box::new(Term::Id), Path::from(Part::Index(Term::Var("$!key"))));
                    object = bind(self.term(key), "$!key", call("!member", [object, Term::Var("$!key"), value]));
                    continue;
                }
                (key, None) => (key.clone(), Term::Path(Box::new(Term::Id), Path::from(Part::Index(key)))),
            };
            object = match literal(&key) {
                Some(key) => {
                    self.sites.keys.push(key);
                    call("!constant_member", [object, self.last_of(self.sites.keys.len()), self.term(value)])
                }
                None => call("!member", [object, self.term(key), self.term(value)]),
            };
        }
        object
    }

    fn operation(&mut self, left: Term<'s>, operator: BinaryOp<&'s str>, right: Term<'s>) -> Term<'s> {
        if let BinaryOp::Cmp(comparison) = operator {
            return self.comparison(left, comparison, right);
        }
        let left = self.term(left);
        let right = self.term(right);
        match operator {
            BinaryOp::Comma => binary(left, operator, checked(right)),
            BinaryOp::Pipe(Some(pattern)) => binary(left, BinaryOp::Pipe(Some(self.pattern(pattern))), right),
            BinaryOp::Update | BinaryOp::Assign | BinaryOp::UpdateMath(_) | BinaryOp::UpdateAlt => {
                assignment(left, &operator, right)
            }
            _ => binary(left, operator, right),
        }
    }

    fn comparison(&mut self, left: Term<'s>, comparison: Cmp, right: Term<'s>) -> Term<'s> {
        let (tested, comparison, wanted) = match (literal(&left), literal(&right)) {
            (_, Some(wanted)) => (left, comparison, wanted),
            (Some(wanted), None) => (right, mirrored(comparison), wanted),
            (None, None) => return binary(self.term(left), BinaryOp::Cmp(comparison), self.term(right)),
        };
        pipe(self.term(tested), call("!compare", [self.test_site(wanted, Some(comparison))]))
    }

    fn test_site(&mut self, wanted: Value, comparison: Option<Cmp>) -> Term<'s> {
        let outcome = Outcome::default();
        // A test of the prelude, or an inequality that never holds, says nothing about a value that was sought.
        outcome.record(!self.is_in_program || comparison == Some(Cmp::Ne), || None);
        self.sites.tests.push(TestSite { wanted, comparison, outcome });
        self.last_of(self.sites.tests.len())
    }

    fn call(&mut self, name: &'s str, arguments: Vec<Term<'s>>) -> Term<'s> {
        self.calls.push((name, arguments.len()));
        let is_own = self.is_in_program && self.own_functions.contains(&name);
        let wanted = arguments.first().filter(|_| !is_own && TESTS.contains(&name)).and_then(first_literal);
        let mut arguments: Vec<_> = arguments.into_iter().map(|argument| self.term(argument)).collect();
        if is_own {
            arguments = arguments.into_iter().map(checked).collect();
        }
        match wanted {
            Some(wanted) => call("!watch", [self.test_site(wanted, None), call(name, arguments)]),
            None => call(name, arguments),
        }
    }

    fn pattern(&mut self, pattern: Pattern<'s>) -> Pattern<'s> {
        match pattern {
            Pattern::Var(_) => pattern,
            Pattern::Arr(elements) => Pattern::Arr(elements.into_iter().map(|inner| self.pattern(inner)).collect()),
            Pattern::Obj(members) => {
                Pattern::Obj(members.into_iter().map(|(key, inner)| (self.term(key), self.pattern(inner))).collect())
            }
        }
    }

    fn fold(&mut self, name: &'s str, source: Box<Term<'s>>, pattern: Pattern<'s>, parts: Vec<Term<'s>>) -> Term<'s> {
        let source = self.boxed(source);
        let pattern = self.pattern(pattern);
        let parts = parts.into_iter().map(|part| self.term(part)).collect();
        fold_as_in_jq(name, source, pattern, parts)
    }

    /// Each run of constant keys becomes a site. A computed key or a slice stays with jaq.
    fn path(&mut self, head: Term<'s>, parts: Vec<(Part<Term<'s>>, Opt)>) -> Term<'s> {
        let mut term = self.term(head);
        let mut site = PathSite::default();
        for (part, opt) in parts {
            if let Part::Index(key) = &part
                && let Some(key) = literal(key)
            {
                site.steps.push(Step { key, opt, outcome: Outcome::default() });
                continue;
            }
            site.iteration = matches!(part, Part::Range(None, None)).then_some(opt);
            let is_iteration = site.iteration.is_some();
            term = self.then_site(term, std::mem::take(&mut site));
            if !is_iteration {
                term = Term::Path(Box::new(term), Path(vec![(self.computed_part(part), opt)]));
            }
        }
        self.then_site(term, site)
    }

    fn computed_part(&mut self, part: Part<Term<'s>>) -> Part<Term<'s>> {
        // jaq may evaluate a computed key twice, which doubles with each level of nesting.
        let mut key = |term| match self.term(term) {
            simple @ (Term::Num(_) | Term::Var(_)) => simple,
            computed => checked(computed),
        };
        match part {
            Part::Index(index) => Part::Index(key(index)),
            Part::Range(start, end) => Part::Range(start.map(&mut key), end.map(&mut key)),
        }
    }

    fn then_site(&mut self, term: Term<'s>, site: PathSite) -> Term<'s> {
        if site.steps.is_empty() && site.iteration.is_none() {
            return term;
        }
        self.sites.paths.push(PathSite { is_in_program: self.is_in_program, ..site });
        pipe(term, call("!follow", [self.last_of(self.sites.paths.len())]))
    }
}

fn assignment<'s>(target: Term<'s>, operator: &BinaryOp<&'s str>, value: Term<'s>) -> Term<'s> {
    const VALUE: &str = "$!value";
    let update = |change| call("!update", [array(call("!path", [target])), change]);
    let change = match operator {
        BinaryOp::Assign => Term::Var(VALUE),
        BinaryOp::UpdateMath(math) => binary(Term::Id, BinaryOp::Math(*math), Term::Var(VALUE)),
        BinaryOp::UpdateAlt => binary(Term::Id, BinaryOp::Alt, Term::Var(VALUE)),
        _ => return update(value),
    };
    // Once the values are collected, nothing else holds the input, and it can be changed in place.
    bind(each(array(value)), VALUE, update(change))
}

fn each(array: Term<'_>) -> Term<'_> {
    Term::Path(Box::new(array), Path::from(Part::Range(None, None)))
}

/// The start is bound first, since jaq would keep the whole source in memory for a start with several outputs.
fn fold_as_in_jq<'s>(name: &'s str, source: Box<Term<'s>>, pattern: Pattern<'s>, mut parts: Vec<Term<'s>>) -> Term<'s> {
    const START: &str = "$!start";
    let start = match (name, &mut parts[..]) {
        ("reduce", [start, update]) => {
            *update = call("!last", [std::mem::take(update)]);
            std::mem::replace(start, Term::Var(START))
        }
        // The state is the array of the update's outputs. Each is extracted, and the last is carried on.
        ("foreach", [start, update, extract @ ..]) if extract.len() <= 1 => {
            *update = array(pipe(call("!last", [each(Term::Id)]), std::mem::take(update)));
            let start = std::mem::replace(start, array(Term::Var(START)));
            let extract = parts.drain(2..).next().unwrap_or_default();
            parts.push(pipe(each(Term::Id), extract));
            start
        }
        _ => Term::Id,
    };
    bind(start, START, Term::Fold(name, source, pattern, parts))
}
