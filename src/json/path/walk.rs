//! Evaluates a path depth first, so that it holds no list of matches and can stop at any of them.

use std::{
    cell::{Cell, RefCell},
    cmp::Ordering,
    ops::ControlFlow::{self, Break, Continue},
};

use super::{
    STEPS, STEPS_A_BYTE,
    compile::{Operand, Segment, Selector, Subpath, Test},
    pattern::Pattern,
    value::Value,
};
use crate::json::{Kind, Node};

/// Reading this many bytes of a value counts as one step.
const BYTES_A_STEP: usize = 8;
/// The steps that it takes to reach an element by its position, or to count a container's children.
const SEEK_STEPS: usize = 16;
/// The steps that it can take to build a pattern that the document holds.
const BUILD_STEPS: usize = 100_000;

type Visit<'v, 'a> = &'v mut dyn FnMut(Node<'a>) -> ControlFlow<()>;

pub(super) struct Walk<'a> {
    root: Node<'a>,
    steps_left: Cell<usize>,
    last_built: RefCell<Option<Built>>,
}

/// A pattern from the document, which is mostly the same for each record. An invalid one matches nothing.
struct Built {
    source: String,
    whole: bool,
    pattern: Option<Pattern>,
}

impl<'a> Walk<'a> {
    pub(super) fn new(root: Node<'a>, steps: usize) -> Self {
        Self { root, steps_left: Cell::new(steps), last_built: RefCell::new(None) }
    }

    pub(super) fn bounded(root: Node<'a>) -> Self {
        Self::new(root, root.span().len().saturating_mul(STEPS_A_BYTE).saturating_add(STEPS))
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.steps_left.get() == 0
    }

    #[inline]
    fn spend(&self, steps: usize) -> ControlFlow<()> {
        self.steps_left.set(self.steps_left.get().saturating_sub(steps));
        if self.is_exhausted() { Break(()) } else { Continue(()) }
    }

    /// Breaks when `visit` does, or when the steps run out.
    pub(super) fn segments(&self, segments: &[Segment], node: Node<'a>, visit: Visit<'_, 'a>) -> ControlFlow<()> {
        self.spend(1)?;
        let Some((segment, rest)) = segments.split_first() else { return visit(node) };
        if !node.is_container() {
            return Continue(());
        }
        for selector in &segment.selectors {
            self.select(selector, node, |child| self.segments(rest, child, visit))?;
        }
        if segment.descends {
            for child in node.values() {
                if child.is_container() { self.segments(segments, child, visit)? } else { self.spend(1)? }
            }
        }
        Continue(())
    }

    fn select(
        &self,
        selector: &Selector,
        node: Node<'a>,
        mut visit: impl FnMut(Node<'a>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        self.spend(1)?;
        match *selector {
            Selector::Name(ref name) => node.members().try_for_each(|(key, value)| {
                self.spend(1)?;
                if key.is_text(name) { visit(value) } else { Continue(()) }
            }),
            Selector::Wildcard => node.values().try_for_each(visit),
            Selector::Filter(ref test) => {
                node.values().try_for_each(|child| if self.test(test, child)? { visit(child) } else { Continue(()) })
            }
            _ if node.kind() != Kind::Array => Continue(()),
            Selector::Index(index) => {
                let index = if index < 0 { index + node.len() as i64 } else { index };
                self.element(node, index)?.into_iter().try_for_each(visit)
            }
            Selector::Slice { start, end, step } => {
                self.spend(SEEK_STEPS)?;
                slice(node.len() as i64, start, end, step).try_fold(None, |previous, index| {
                    let mut rest = match previous {
                        Some(rest) if step == 1 => rest,
                        _ => self.spend(SEEK_STEPS).map_continue(|()| node.entries_from(index as usize))?,
                    };
                    rest.next().into_iter().try_for_each(|entry| visit(entry.value))?;
                    Continue(Some(rest))
                })?;
                Continue(())
            }
        }
    }

    fn element(&self, array: Node<'a>, index: i64) -> ControlFlow<(), Option<Node<'a>>> {
        self.spend(SEEK_STEPS)?;
        Continue(usize::try_from(index).ok().and_then(|index| Some(array.entries_from(index).next()?.value)))
    }

    fn test(&self, test: &Test, current: Node<'a>) -> ControlFlow<(), bool> {
        self.spend(1)?;
        Continue(match test {
            Test::Any(tests) | Test::All(tests) => {
                let decisive = matches!(test, Test::Any(_));
                for test in tests {
                    if self.test(test, current)? == decisive {
                        return Continue(decisive);
                    }
                }
                !decisive
            }
            Test::Not(test) => !self.test(test, current)?,
            Test::Exists(path) => self.matches(path, current, 1)?.0 > 0,
            Test::Equal(left, right) => self.compare(left, right, current)? == Some(Ordering::Equal),
            Test::Less { left, right, or_equal } => {
                self.compare(left, right, current)?.is_some_and(|order| order.is_lt() || *or_equal && order.is_eq())
            }
            Test::Matches(text, pattern) => self.is_match(pattern, text, current)?,
            Test::MatchesValue { text, pattern, whole } => {
                let Value::Text(source) = self.value(pattern, current)? else { return Continue(false) };
                let built = match self.last_built.take() {
                    Some(built) if built.source == source && built.whole == *whole => built,
                    _ => {
                        self.spend(BUILD_STEPS + source.len() * BYTES_A_STEP)?;
                        Built { pattern: Pattern::new(&source, *whole).ok(), source: source.into(), whole: *whole }
                    }
                };
                let is_match = built.pattern.as_ref().map_or(Continue(false), |it| self.is_match(it, text, current));
                self.last_built.replace(Some(built));
                is_match?
            }
        })
    }

    fn is_match(&self, pattern: &Pattern, text: &Operand, current: Node<'a>) -> ControlFlow<(), bool> {
        let Value::Text(text) = self.value(text, current)? else { return Continue(false) };
        self.spend(pattern.steps(&text))?;
        Continue(pattern.is_match(&text))
    }

    fn compare(&self, left: &Operand, right: &Operand, current: Node<'a>) -> ControlFlow<(), Option<Ordering>> {
        let left = self.value(left, current)?;
        let right = self.value(right, current)?;
        if let (Value::Container(left), Value::Container(right)) = (&left, &right) {
            self.spend(left.span().len().max(right.span().len()))?;
        }
        Continue(left.compare(&right))
    }

    fn value<'o>(&self, operand: &'o Operand, current: Node<'a>) -> ControlFlow<(), Value<'o>>
    where
        'a: 'o,
    {
        let node = match operand {
            Operand::Literal(value) => return Continue(value.borrowed()),
            Operand::Length(operand) => {
                self.spend(SEEK_STEPS)?;
                return Continue(self.value(operand, current)?.length());
            }
            Operand::Count(path) => {
                return Continue(Value::Integer(self.matches(path, current, usize::MAX)?.0 as i128));
            }
            Operand::Singular(path) => self.matches(path, current, usize::MAX)?.1,
            Operand::Only(path) => match self.matches(path, current, 2)? {
                (1, only) => only,
                _ => None,
            },
        };
        if let Some(scalar) = node.filter(|node| !node.is_container()) {
            self.spend(scalar.span().len() / BYTES_A_STEP)?;
        }
        Continue(node.map_or(Value::Nothing, Value::of))
    }

    /// Counts matches up to `enough`, and gives the last of them: that is the one that wins among duplicate keys.
    fn matches(&self, path: &Subpath, current: Node<'a>, enough: usize) -> ControlFlow<(), (usize, Option<Node<'a>>)> {
        let mut count = 0;
        let mut last = None;
        let _ = self.segments(&path.segments, if path.from_root { self.root } else { current }, &mut |node| {
            count += 1;
            last = Some(node);
            if count == enough { Break(()) } else { Continue(()) }
        });
        self.spend(0).map_continue(|()| (count, last))
    }
}

/// The positions of a slice, in its order (RFC 9535, section 2.3.4.2.2).
fn slice(length: i64, start: Option<i64>, end: Option<i64>, step: i64) -> impl Iterator<Item = i64> {
    let (first, last) = if step > 0 { (0, length) } else { (length - 1, -1) };
    let place = |index: i64| (if index < 0 { index + length } else { index }).clamp(first.min(last), first.max(last));
    let start = start.map_or(first, place);
    let end = end.map_or(last, place);
    std::iter::successors(Some(start), move |index| Some(index + step))
        .take_while(move |index| (end - index).signum() * step.signum() > 0)
}
