//! Turns the parser's tree into one that can only be well typed (RFC 9535, section 2.4.3).

use jsonpath_rust::parser::model::{self, Comparable, FilterAtom, FnArg, JpQuery, Literal, TestFunction};

use super::{PATTERNS, pattern::Pattern, syntax::LONG_INTEGER, value::Value};

pub(super) struct Segment {
    pub(super) descends: bool,
    pub(super) selectors: Vec<Selector>,
}

impl Segment {
    pub(super) fn is_singular(&self) -> bool {
        !self.descends && matches!(self.selectors[..], [Selector::Name(_) | Selector::Index(_)])
    }
}

pub(super) enum Selector {
    Name(String),
    Wildcard,
    Index(i64),
    Slice { start: Option<i64>, end: Option<i64>, step: i64 },
    Filter(Test),
}

/// A path inside a filter.
pub(super) struct Subpath {
    pub(super) from_root: bool,
    pub(super) segments: Vec<Segment>,
}

pub(super) enum Test {
    Any(Vec<Test>),
    All(Vec<Test>),
    Not(Box<Test>),
    Exists(Subpath),
    Equal(Operand, Operand),
    Less {
        left: Operand,
        right: Operand,
        or_equal: bool,
    },
    /// `match` or `search` with a literal pattern.
    Matches(Operand, Pattern),
    /// The same with a pattern that the document holds.
    MatchesValue {
        text: Operand,
        pattern: Operand,
        whole: bool,
    },
}

impl Test {
    /// The first path that it follows from the value under test.
    pub(super) fn first_path(&self) -> Option<&[Segment]> {
        match self {
            Self::Any(tests) | Self::All(tests) => tests.iter().find_map(Self::first_path),
            Self::Not(test) => test.first_path(),
            Self::Exists(path)
            | Self::Equal(Operand::Singular(path), _)
            | Self::Equal(_, Operand::Singular(path))
            | Self::Less { left: Operand::Singular(path), .. }
            | Self::Less { right: Operand::Singular(path), .. }
            | Self::Matches(Operand::Singular(path), _) => (!path.from_root).then_some(&path.segments),
            _ => None,
        }
    }
}

pub(super) enum Operand {
    Literal(Value<'static>),
    /// A path of names and indices.
    Singular(Subpath),
    Length(Box<Operand>),
    Count(Subpath),
    /// `value()`: the match, if there is exactly one.
    Only(Subpath),
}

type Compiled<T> = Result<T, String>;

pub(super) fn path(query: JpQuery) -> Compiled<Vec<Segment>> {
    Compiler { patterns: 0 }.segments(query.segments)
}

struct Compiler {
    patterns: usize,
}

impl Compiler {
    fn segments(&mut self, segments: Vec<model::Segment>) -> Compiled<Vec<Segment>> {
        segments.into_iter().map(|segment| self.segment(segment)).collect()
    }

    fn segment(&mut self, segment: model::Segment) -> Compiled<Segment> {
        let selectors = match segment {
            model::Segment::Descendant(inner) => return Ok(Segment { descends: true, ..self.segment(*inner)? }),
            model::Segment::Selector(selector) => vec![selector],
            model::Segment::Selectors(selectors) => selectors,
        };
        let selectors = selectors.into_iter().map(|selector| self.selector(selector)).collect::<Compiled<_>>()?;
        Ok(Segment { descends: false, selectors })
    }

    fn selector(&mut self, selector: model::Selector) -> Compiled<Selector> {
        Ok(match selector {
            model::Selector::Name(name) => Selector::Name(name),
            model::Selector::Wildcard => Selector::Wildcard,
            model::Selector::Index(index) => Selector::Index(index),
            model::Selector::Slice(start, end, step) => Selector::Slice { start, end, step: step.unwrap_or(1) },
            model::Selector::Filter(filter) => Selector::Filter(self.filter(filter)?),
        })
    }

    fn filter(&mut self, filter: model::Filter) -> Compiled<Test> {
        let mut each = |all: Vec<_>| all.into_iter().map(|filter| self.filter(filter)).collect::<Compiled<_>>();
        let (test, not) = match filter {
            model::Filter::Or(filters) => (Test::Any(each(filters)?), false),
            model::Filter::And(filters) => (Test::All(each(filters)?), false),
            model::Filter::Atom(FilterAtom::Filter { expr, not }) => (self.filter(*expr)?, not),
            model::Filter::Atom(FilterAtom::Test { expr, not }) => (self.test(*expr)?, not),
            model::Filter::Atom(FilterAtom::Comparison(comparison)) => (self.comparison(*comparison)?, false),
        };
        Ok(if not { Test::Not(test.into()) } else { test })
    }

    fn comparison(&mut self, comparison: model::Comparison) -> Compiled<Test> {
        use model::Comparison::{Eq, Gt, Gte, Lt, Lte, Ne};
        let or_equal = matches!(comparison, Lte(..) | Gte(..));
        Ok(match comparison {
            Eq(left, right) => Test::Equal(self.operand(left)?, self.operand(right)?),
            Ne(left, right) => Test::Not(self.comparison(Eq(left, right))?.into()),
            Lt(left, right) | Lte(left, right) | Gt(right, left) | Gte(right, left) => {
                Test::Less { left: self.operand(left)?, right: self.operand(right)?, or_equal }
            }
        })
    }

    fn test(&mut self, test: model::Test) -> Compiled<Test> {
        let model::Test::Function(function) = test else {
            return self.subpath(FnArg::Test(test.into())).map(Test::Exists);
        };
        let whole = matches!(*function, TestFunction::Match(..));
        match *function {
            TestFunction::Match(text, pattern) | TestFunction::Search(text, pattern) => {
                self.patterns += 1;
                if self.patterns > PATTERNS {
                    return Err(format!("it has more than {PATTERNS} patterns. Join them with |"));
                }
                Ok(match (self.argument(text)?, self.argument(pattern)?) {
                    (text, Operand::Literal(Value::Text(pattern))) => {
                        Test::Matches(text, Pattern::new(&pattern, whole)?)
                    }
                    (text, pattern) => Test::MatchesValue { text, pattern, whole },
                })
            }
            TestFunction::Custom(name, _) => Err(format!(
                "there is no function {name}(). There are length(), count(), value(), match() and search()"
            )),
            _ => Err("length(), count() and value() must be compared, as in [?length(@.labels)>0]".into()),
        }
    }

    fn operand(&mut self, comparable: Comparable) -> Compiled<Operand> {
        let (from_root, steps) = match comparable {
            Comparable::Literal(value) => return Ok(Operand::Literal(literal(value))),
            Comparable::Function(function) => return self.function(function),
            Comparable::SingularQuery(model::SingularQuery::Root(steps)) => (true, steps),
            Comparable::SingularQuery(model::SingularQuery::Current(steps)) => (false, steps),
        };
        let selectors = steps.into_iter().map(|step| match step {
            model::SingularQuerySegment::Name(name) => Selector::Name(name),
            model::SingularQuerySegment::Index(index) => Selector::Index(index),
        });
        let segments = selectors.map(|selector| Segment { descends: false, selectors: vec![selector] }).collect();
        Ok(Operand::Singular(Subpath { from_root, segments }))
    }

    fn function(&mut self, function: TestFunction) -> Compiled<Operand> {
        match function {
            TestFunction::Length(argument) => Ok(Operand::Length(self.argument(*argument)?.into())),
            TestFunction::Count(argument) => self.subpath(argument).map(Operand::Count),
            TestFunction::Value(argument) => self.subpath(argument).map(Operand::Only),
            _ => Err("a test cannot be a function's argument. Pass a path, such as @.title".into()),
        }
    }

    /// An argument that must be one value.
    fn argument(&mut self, argument: FnArg) -> Compiled<Operand> {
        let path = match argument {
            FnArg::Literal(value) => return Ok(Operand::Literal(literal(value))),
            FnArg::Test(test) => match *test {
                model::Test::Function(function) => return self.function(*function),
                path => self.subpath(FnArg::Test(path.into()))?,
            },
            FnArg::Filter(_) => self.subpath(argument)?,
        };
        if !path.segments.iter().all(Segment::is_singular) {
            return Err("length(), match() and search() take a path to one value, without * or `..`. To test each \
                        of several, nest a filter, as in [?@.labels[?search(@.name,'bug')]]"
                .into());
        }
        Ok(Operand::Singular(path))
    }

    fn subpath(&mut self, argument: FnArg) -> Compiled<Subpath> {
        let refusal = || "a function was given something else than a path. Pass one, such as @.labels".into();
        let FnArg::Test(test) = argument else { return Err(refusal()) };
        match *test {
            model::Test::RelQuery(segments) => Ok(Subpath { from_root: false, segments: self.segments(segments)? }),
            model::Test::AbsQuery(query) => Ok(Subpath { from_root: true, segments: self.segments(query.segments)? }),
            model::Test::Function(_) => Err(refusal()),
        }
    }
}

fn literal(literal: Literal) -> Value<'static> {
    match literal {
        Literal::Null => Value::Null,
        Literal::Bool(value) => Value::Bool(value),
        Literal::Int(value) => Value::Integer(value.into()),
        Literal::Float(value) => Value::Float(value),
        Literal::String(text) => match text.strip_prefix(LONG_INTEGER).and_then(|digits| digits.parse().ok()) {
            Some(value) => Value::Integer(value),
            None => Value::Text(text.into()),
        },
    }
}
