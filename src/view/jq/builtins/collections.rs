//! Builtins on arrays and objects.

use std::cmp::Ordering;

use jaq_core::{
    ValT,
    box_iter::{box_once, then},
    native::{bome, unary},
};

use super::{Builtin, Call, Exception, FILTER, Values, builtin, with_filters};
use crate::view::jq::{
    meter::Allocation,
    value::{Array, Result, Str, Value, compare_lists, sorted_positions},
};

pub(super) fn all() -> Vec<Builtin> {
    vec![
        builtin("length", 0, |(_, input)| bome(length(&input))),
        builtin("keys_unsorted", 0, |(_, input)| bome(keys(&input))),
        builtin("has", 1, |call| unary(call, |input, key| has(&input, &key).map(Value::from))),
        builtin("contains", 1, |call| {
            unary(call, |whole, part| {
                if whole.type_name() != part.type_name() {
                    return Err(whole.error_with(&part, "cannot have their containment checked"));
                }
                Ok(contains(&whole, &part).into())
            })
        }),
        builtin("add", 0, |(_, input)| {
            bome(input.children().and_then(|mut values| values.try_fold(Value::Null, |sum, value| sum + value)))
        }),
        builtin("reverse", 0, |(_, input)| bome(reverse(&input))),
        builtin("_flatten", 1, |call| {
            unary(call, |input, depth| {
                let mut flat = Array::default();
                flatten(&mut flat, input.children()?, depth.number()?.to_f64());
                Ok(Value::Array(flat))
            })
        }),
        builtin("to_entries", 0, |(_, input)| bome(to_entries(&input))),
        builtin("from_entries", 0, |(_, input)| bome(input.children().and_then(|all| all.map(from_entry).collect()))),
        builtin("setpath", 2, |(mut context, input)| {
            let value = context.pop_var();
            let path = context.pop_var().array().cloned();
            bome(path.and_then(|mut path| input.update(path.as_slice(), &mut |_| Ok(value.clone()))))
        }),
        builtin("delpaths", 1, |call| unary(call, |input, paths| delete_paths(input, paths.array()?))),
        with_filters("walk", &[FILTER], |(mut context, input)| {
            let (filter, context) = context.pop_fun();
            walk(input, &|value| filter.run((context.clone(), value)))
        }),
        with_filters("sort_by", &[FILTER], |call| box_once(Keyed::new(call).map(|keyed| keyed.pick(&keyed.sorted())))),
        with_filters("group_by", &[FILTER], |call| {
            box_once(Keyed::new(call).map(|keyed| keyed.map_groups(|group| keyed.pick(group))))
        }),
        with_filters("unique_by", &[FILTER], |call| {
            box_once(Keyed::new(call).map(|keyed| keyed.map_groups(|group| keyed.element(group[0]))))
        }),
        with_filters("min_by", &[FILTER], |call| box_once(Keyed::new(call).map(|keyed| keyed.best(Ordering::is_lt)))),
        with_filters("max_by", &[FILTER], |call| box_once(Keyed::new(call).map(|keyed| keyed.best(Ordering::is_ge)))),
    ]
}

fn length(input: &Value) -> Result {
    match input {
        Value::Null => Ok(0usize.into()),
        Value::Bool(_) => Err(input.error("has no length")),
        Value::Number(number) if number.to_f64() < 0.0 => Ok(Value::Number(number.negated())),
        Value::Number(_) => Ok(input.clone()),
        Value::String(text) => Ok(text.read().chars().count().into()),
        Value::Array(array) => Ok(array.len().into()),
        Value::Object(object) => Ok(object.len().into()),
    }
}

fn entries(input: &Value) -> Result<impl Iterator<Item = (Value, Value)>> {
    input.entries().map_err(|_| input.error("has no keys"))
}

fn keys(input: &Value) -> Result {
    Ok(entries(input)?.map(|(key, _)| key).collect())
}

fn has(input: &Value, key: &Value) -> Result<bool> {
    match (input, key) {
        (Value::Null, _) => Ok(false),
        (Value::Object(object), Value::String(key)) => Ok(object.get(key.as_str()).is_some()),
        (Value::Array(array), Value::Number(index)) => Ok((0.0..array.len() as f64).contains(&index.to_f64())),
        _ => Err(input.error(&format!("cannot have a key of type {}", key.type_name()))),
    }
}

fn contains(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::String(whole), Value::String(part)) => whole.read().contains(part.read()),
        (Value::Array(whole), Value::Array(part)) => {
            part.iter().all(|wanted| whole.iter().any(|value| contains(&value, &wanted)))
        }
        (Value::Object(whole), Value::Object(part)) => {
            part.iter().all(|(key, wanted)| whole.get(key.as_str()).is_some_and(|value| contains(&value, &wanted)))
        }
        _ => whole == part,
    }
}

fn reverse(input: &Value) -> Result {
    match input {
        Value::Null => Ok(Value::Array(Array::default())),
        Value::String(text) => Ok(text.read().chars().rev().collect::<String>().into()),
        _ => Ok(input.array()?.clone().as_slice().iter().rev().cloned().collect()),
    }
}

fn flatten(flat: &mut Array, values: Box<dyn Iterator<Item = Value>>, depth: f64) {
    for value in values {
        match value {
            Value::Array(inner) if depth > 0.0 => flatten(flat, inner.iter(), depth - 1.0),
            other => flat.extend([other]),
        }
    }
}

/// Applies `filter` to every value, children first. An array takes all its outputs, and an object the first.
fn walk<'a>(value: Value, filter: &dyn Fn(Value) -> Values<'a>) -> Values<'a> {
    let rebuilt = match value {
        Value::Array(array) => array.iter().flat_map(|element| walk(element, filter)).collect(),
        Value::Object(object) => {
            let member = |(key, value)| Some(walk(value, filter).next()?.map(|value| (key, value)));
            object.iter().filter_map(member).collect()
        }
        scalar => Ok(scalar),
    };
    then(rebuilt, filter)
}

fn to_entries(input: &Value) -> Result {
    let names = ["key", "value"].map(Str::from);
    Ok(entries(input)?.map(|(key, value)| names.iter().cloned().zip([key, value]).collect::<Value>()).collect())
}

fn from_entry(entry: Value) -> Result<(Str, Value)> {
    let Value::Object(object) = &entry else { return Err(entry.error("is not an object with a key and a value")) };
    let mut keys = ["key", "k", "name", "Name", "K", "Key"].into_iter().filter_map(|name| object.get(name));
    let key = keys.find(|key| !matches!(key, Value::Null)).ok_or_else(|| entry.error("has no `key` or `name`"))?;
    let value = ["value", "v", "Value"].into_iter().find_map(|name| object.get(name)).unwrap_or_default();
    Ok((key.into_string().into_key()?, value))
}

pub(super) fn delete_paths(input: Value, paths: &Array) -> Result {
    let mut paths = paths.iter().map(|path| path.array().cloned()).collect::<Result<Vec<_>>>()?;
    input.without_paths(&paths.iter_mut().map(Array::as_slice).collect::<Vec<_>>())
}

/// The elements of an array, each with the list of keys that a filter gave for it.
struct Keyed {
    elements: Vec<Value>,
    keys: Vec<Value>,
    /// Where each element's keys start in `keys`, and where the last of them end.
    bounds: Vec<usize>,
    allocation: Allocation,
}

impl Keyed {
    fn new((mut context, input): Call<'_>) -> std::result::Result<Self, Exception<'_>> {
        let (filter, context) = context.pop_fun();
        let mut keyed = Self { elements: vec![], keys: vec![], bounds: vec![0], allocation: Allocation::default() };
        for element in input.array()?.iter() {
            for key in filter.run((context.clone(), element.clone())) {
                keyed.keys.push(match key? {
                    Value::Number(number) => Value::Number(number.parsed()),
                    other => other,
                });
                keyed.count_memory();
            }
            keyed.elements.push(element);
            keyed.bounds.push(keyed.keys.len());
            keyed.count_memory();
        }
        Ok(keyed)
    }

    fn count_memory(&mut self) {
        let values = self.elements.capacity() + self.keys.capacity();
        self.allocation.grow_to(values * size_of::<Value>() + self.bounds.capacity() * size_of::<usize>());
    }

    fn compare(&self, left: usize, right: usize) -> Ordering {
        let keys = |at: usize| self.keys[self.bounds[at]..self.bounds[at + 1]].iter();
        compare_lists(keys(left), keys(right))
    }

    fn element(&self, position: usize) -> Value {
        self.elements[position].clone()
    }

    fn pick(&self, positions: &[usize]) -> Value {
        positions.iter().map(|at| self.element(*at)).collect()
    }

    fn sorted(&self) -> Vec<usize> {
        sorted_positions(self.elements.len(), |left, right| self.compare(left, right))
    }

    /// An array with a value for each group of positions whose keys are equal.
    fn map_groups(&self, value: impl Fn(&[usize]) -> Value) -> Value {
        self.sorted().chunk_by(|left, right| self.compare(*left, *right).is_eq()).map(value).collect()
    }

    fn best(&self, is_better: fn(Ordering) -> bool) -> Value {
        let better = |best, next| if is_better(self.compare(next, best)) { next } else { best };
        (0..self.elements.len()).reduce(better).map(|at| self.element(at)).unwrap_or_default()
    }
}
