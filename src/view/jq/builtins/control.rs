//! Constants, generators and the builtins that steer a stream.

use jaq_core::{
    Native,
    box_iter::{box_once, then},
    native::{bome, v},
};

use super::{Builtin, Call, Exception, FILTER, Values, builtin, with_filters};
use crate::view::jq::{
    compile::signatures,
    context::Engine,
    meter::{self, Limit},
    value::{Array, LONGEST_PATH, Result, Value},
};

/// A bit for each type, to make sets of them.
const NULL: u8 = 1;
const BOOLEAN: u8 = 1 << 1;
const NUMBER: u8 = 1 << 2;
const STRING: u8 = 1 << 3;
const ARRAY: u8 = 1 << 4;
const OBJECT: u8 = 1 << 5;

pub(super) fn all() -> Vec<Builtin> {
    let empty = Native::<Engine>::new(|_| Box::new(std::iter::empty())).with_paths(|_| Box::new(std::iter::empty()));

    let select = Native::<Engine>::new(|(mut context, input)| kept(context.pop_var().is_true(), input))
        .with_paths(|(mut context, input)| kept(context.pop_var().is_true(), input));

    let error = Native::<Engine>::new(|(context, input)| bome(Err(context.data().raise(input))))
        .with_paths(|(context, (input, _))| box_once(Err(context.data().raise(input).into())));

    let getpath = Native::<Engine>::new(|(mut context, input)| bome(value_at(input, &context.pop_var())));
    let getpath = getpath.with_paths(|(mut context, (input, path))| {
        let keys = context.pop_var();
        let found = value_at(input, &keys).and_then(|value| {
            let path = path.extend(keys.children()?.take(LONGEST_PATH + 1));
            if path.get(LONGEST_PATH).is_some() {
                meter::exceed(Limit::Nesting);
            }
            Ok((value, path))
        });
        box_once(found.map_err(Exception::from))
    });

    vec![
        ("empty", v(0), empty),
        ("select", v(1), select),
        ("error", v(0), error),
        ("getpath", v(1), getpath),
        builtin("null", 0, |_| bome(Ok(Value::Null))),
        builtin("true", 0, |_| bome(Ok(true.into()))),
        builtin("false", 0, |_| bome(Ok(false.into()))),
        builtin("nan", 0, |_| bome(Ok(f64::NAN.into()))),
        builtin("infinite", 0, |_| bome(Ok(f64::INFINITY.into()))),
        builtin("not", 0, |(_, input)| bome(Ok((!input.is_true()).into()))),
        builtin("type", 0, |(_, input)| bome(Ok(input.type_name().into()))),
        builtin("builtins", 0, |_| {
            bome(Ok(signatures().map(|(name, arguments)| Value::from(format!("{name}/{arguments}"))).collect()))
        }),
        builtin("range", 3, range),
        with_filters("IN", &[FILTER], |(mut context, input)| {
            let (filter, context) = context.pop_fun();
            let mut candidates = filter.run((context, input.clone()));
            let found = candidates.find(|candidate| candidate.as_ref().map_or(true, |candidate| *candidate == input));
            box_once(found.transpose().map(|found| found.is_some().into()))
        }),
        selector::<{ !NULL }>("values"),
        selector::<NULL>("nulls"),
        selector::<BOOLEAN>("booleans"),
        selector::<NUMBER>("numbers"),
        selector::<STRING>("strings"),
        selector::<ARRAY>("arrays"),
        selector::<OBJECT>("objects"),
        selector::<{ ARRAY | OBJECT }>("iterables"),
        selector::<{ !(ARRAY | OBJECT) }>("scalars"),
    ]
}

/// A builtin that keeps the values of some types. jaq takes plain function pointers, so the set is a constant.
fn selector<const TYPES: u8>(name: &'static str) -> Builtin {
    let select = Native::<Engine>::new(|(_, input)| kept(type_bit(&input) & TYPES != 0, input));
    (name, v(0), select.with_paths(|(_, input)| kept(type_bit(&input.0) & TYPES != 0, input)))
}

fn type_bit(value: &Value) -> u8 {
    match value {
        Value::Null => NULL,
        Value::Bool(_) => BOOLEAN,
        Value::Number(_) => NUMBER,
        Value::String(_) => STRING,
        Value::Array(_) => ARRAY,
        Value::Object(_) => OBJECT,
    }
}

fn kept<'a, T: 'a>(is_kept: bool, input: T) -> jaq_core::ValXs<'a, T, Value> {
    if is_kept { box_once(Ok(input)) } else { Box::new(std::iter::empty()) }
}

fn value_at(input: Value, path: &Value) -> Result {
    path.array().map(Array::iter)?.try_fold(input, |value, key| value.at(&key))
}

fn range((mut context, _): Call<'_>) -> Values<'_> {
    let mut pop = || context.pop_var().number().map(|number| Value::Number(number.parsed()));
    let arguments = (|| Ok::<_, Exception<'_>>([pop()?, pop()?, pop()?]))();
    then(arguments, |[step, end, start]| {
        let direction = step.cmp(&0usize.into());
        let numbers = std::iter::successors(Some(start), move |number| (number.clone() + step.clone()).ok());
        Box::new(
            numbers
                .take_while(move |number| direction.is_ne() && end.cmp(number) == direction && meter::spend(1))
                .map(Ok),
        )
    })
}
