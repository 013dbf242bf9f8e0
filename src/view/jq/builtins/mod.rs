//! The builtins that are written in Rust. `prelude.jq` defines the others from them.
//!
//! Those of jaq are listed by name, so that nothing which reaches the environment, or which is unbounded, gets in.

mod collections;
mod control;
mod dates;
mod formats;
mod internal;
mod patterns;
mod strings;

use jaq_core::{
    Bind, Native, RunPtr, ValXs,
    native::{Fun, v},
};
pub(super) use patterns::Patterns;

use super::{context::Engine, value::Value};

type Builtin = Fun<Engine>;
/// The context with the arguments, the last of them on top, and the input.
type Call<'a> = jaq_core::Cv<'a, Engine>;
type Values<'a> = ValXs<'a, Value>;
type Exception<'a> = jaq_core::Exn<'a, Value>;

const VALUE: Bind = Bind::Var(());
const FILTER: Bind = Bind::Fun(());

/// A builtin whose arguments are all values.
fn builtin(name: &'static str, arguments: usize, run: RunPtr<Engine>) -> Builtin {
    (name, v(arguments), Native::<Engine>::new(run))
}

fn with_filters(name: &'static str, arguments: &[Bind], run: RunPtr<Engine>) -> Builtin {
    (name, arguments.into(), Native::<Engine>::new(run))
}

/// The name under which one of jaq's builtins is offered. The prelude checks the input of those that start with `_`.
fn adopted(name: &'static str) -> Option<&'static str> {
    match name {
        "strftime" => Some("_strftime"),
        "strptime" => Some("_strptime"),
        "mktime" => Some("_mktime"),
        "first" | "last" | "limit" | "skip" | "path" | "halt" | "now" | "gmtime" | "fromdateiso8601" => Some(name),
        "utf8bytelength" | "explode" | "implode" | "startswith" | "endswith" | "trim" | "ltrim" | "rtrim" => Some(name),
        "floor" | "round" | "ceil" | "trunc" | "rint" | "nearbyint" | "fabs" | "sqrt" | "cbrt" | "pow" => Some(name),
        "exp" | "exp2" | "exp10" | "expm1" | "log" | "log2" | "log10" | "log1p" | "lgamma" | "tgamma" => Some(name),
        "sin" | "cos" | "tan" | "asin" | "acos" | "atan" | "atan2" | "hypot" | "erf" | "erfc" => Some(name),
        "sinh" | "cosh" | "tanh" | "asinh" | "acosh" | "atanh" | "frexp" | "ldexp" | "modf" => Some(name),
        "fmin" | "fmax" | "fmod" | "fma" | "fdim" | "copysign" | "remainder" | "nextafter" => Some(name),
        _ => None,
    }
}

pub(super) fn natives() -> impl Iterator<Item = Builtin> {
    let from_jaq = jaq_core::funs().chain(jaq_std::funs());
    internal::all()
        .into_iter()
        .chain(control::all())
        .chain(collections::all())
        .chain(strings::all())
        .chain(patterns::all())
        .chain(formats::all())
        .chain(dates::all())
        .chain(from_jaq.filter_map(|(name, arguments, native)| Some((adopted(name)?, arguments, native))))
}
