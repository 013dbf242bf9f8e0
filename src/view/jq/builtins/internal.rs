//! The builtins that only a [rewritten](crate::view::jq::rewrite) program calls.

use jaq_core::{
    Ctx, Native,
    box_iter::{BoxIter, box_once, then},
    native::{bome, v},
    path::Opt,
};

use super::{Builtin, Call, Exception, FILTER, VALUE, Values, builtin, collections::delete_paths, with_filters};
use crate::view::jq::{
    context::Engine,
    meter::{self, Limit},
    sites::Sites,
    value::{Array, LONGEST_PATH, Result, Value},
};

pub(super) fn all() -> Vec<Builtin> {
    let check = Native::<Engine>::new(|(context, input)| box_once(context.data().check().map(|()| input)));
    let check = check.with_paths(|(context, (input, path))| {
        // jaq drops a path recursively, and on null a loop can extend one without end.
        if path.get(LONGEST_PATH).is_some() {
            meter::exceed(Limit::Nesting);
        }
        box_once(context.data().check().map(|()| (input, path)))
    });

    let follow = Native::<Engine>::new(|(mut context, input)| {
        let site = pop_position(&mut context);
        follow(context.data().sites(), site, input, |end| end, |end| end.children().map(|children| children as _))
    });
    let follow = follow.with_paths(|(mut context, (input, path))| {
        let site = pop_position(&mut context);
        let sites = context.data().sites();
        let path = path.extend(sites.paths[site].steps.iter().map(|step| step.key.clone()));
        follow_paths(sites, site, input, path, |path, key| path.clone().cons(key))
    });

    let recurse = Native::<Engine>::new(|(_, input)| {
        descendants(input, |value| value.is_container().then(|| value.children().ok()).flatten())
    });
    let recurse = recurse.with_paths(|(_, input)| {
        descendants(input, |(value, path)| {
            let entries = value.is_container().then(|| value.entries().ok()).flatten()?;
            let path = path.clone();
            Some(Box::new(entries.map(move |(key, child)| (child, path.clone().cons(key)))))
        })
    });

    let path = jaq_core::funs().find(|(name, ..)| *name == "path").expect("jaq has `path`");
    vec![
        ("!check", v(0), check),
        ("!follow", v(1), follow),
        ("!recurse", v(0), recurse),
        ("!path", path.1, path.2),
        builtin("!compare", 1, compare),
        with_filters("!watch", &[VALUE, FILTER], watch),
        with_filters("!update", &[VALUE, FILTER], |call| box_once(update(call))),
        with_filters("!last", &[FILTER], |(mut context, input)| {
            let (filter, context) = context.pop_fun();
            box_once(filter.run((context, input)).try_fold(Value::Null, |_, output| output))
        }),
        builtin("!member", 3, |(mut context, _)| {
            let value = context.pop_var();
            let key = context.pop_var();
            bome(with_member(context.pop_var(), key, value))
        }),
        builtin("!constant_member", 3, |(mut context, _)| {
            let value = context.pop_var();
            let site = pop_position(&mut context);
            let key = context.data().sites().keys[site].clone();
            bome(with_member(context.pop_var(), key, value))
        }),
    ]
}

fn pop_position(context: &mut Ctx<'_, Engine>) -> usize {
    match context.pop_var() {
        Value::Number(position) => position.to_f64() as usize,
        _ => unreachable!("the rewriter gives the position of a site"),
    }
}

/// The outputs of a path site: `at_end` of where its keys lead, or `inside` that if the site iterates.
fn follow<'a, T: 'a>(
    sites: &Sites,
    site: usize,
    input: Value,
    at_end: impl FnOnce(Value) -> T,
    inside: impl FnOnce(&Value) -> Result<BoxIter<'a, T>>,
) -> BoxIter<'a, std::result::Result<T, Exception<'a>>> {
    then(sites.follow(site, input).map_err(Exception::from), |end| match (end, sites.paths[site].iteration) {
        (None, _) => Box::new(std::iter::empty()),
        (Some(end), None) => box_once(Ok(at_end(end))),
        (Some(end), Some(Opt::Optional)) if !end.is_container() => Box::new(std::iter::empty()),
        (Some(end), Some(_)) => match inside(&end) {
            Ok(children) => Box::new(children.map(Ok)),
            Err(error) => box_once(Err(sites.failed(site, &end, error).into())),
        },
    })
}

/// As [`follow`], with the path of each output. jaq does not export the type of its paths.
fn follow_paths<'a, P: Clone + 'a>(
    sites: &Sites,
    site: usize,
    input: Value,
    path: P,
    extended: fn(&P, Value) -> P,
) -> BoxIter<'a, std::result::Result<(Value, P), Exception<'a>>> {
    let parent = path.clone();
    let inside = move |end: &Value| -> Result<BoxIter<'a, _>> {
        Ok(Box::new(end.entries()?.map(move |(key, child)| (child, extended(&parent, key)))))
    };
    follow(sites, site, input, |end| (end, path), inside)
}

/// `..`: `top` and everything below it, parents first.
fn descendants<'a, T: 'a>(
    top: T,
    children: fn(&T) -> Option<BoxIter<'a, T>>,
) -> BoxIter<'a, std::result::Result<T, Exception<'a>>> {
    let mut open = vec![box_once(top)];
    Box::new(std::iter::from_fn(move || {
        loop {
            if let Some(next) = open.last_mut()?.next() {
                open.extend(children(&next));
                return Some(Ok(next));
            }
            open.pop();
        }
    }))
}

fn compare((mut context, input): Call<'_>) -> Values<'_> {
    let site = pop_position(&mut context);
    let test = &context.data().sites().tests[site];
    let holds = test.comparison.is_some_and(|comparison| comparison.run(&input, &test.wanted));
    test.outcome.record(holds, || input.origin());
    box_once(Ok(holds.into()))
}

/// Runs a test such as `startswith("a")`, and records whether it held.
fn watch((mut context, input): Call<'_>) -> Values<'_> {
    let (filter, filter_context) = context.pop_fun();
    let site = pop_position(&mut context);
    let outcome = &context.data().sites().tests[site].outcome;
    outcome.record(false, || match &input {
        Value::Array(array) => array.get(0)?.origin(),
        other => other.origin(),
    });
    Box::new(filter.run((filter_context, input)).inspect(|output| {
        outcome.record(output.as_ref().map_or(true, Value::is_true), || None);
    }))
}

/// Replaces the value at each path by the filter's first output, and deletes it if there is none.
fn update((mut context, mut input): Call<'_>) -> std::result::Result<Value, Exception<'_>> {
    let (filter, filter_context) = context.pop_fun();
    let mut emptied = Vec::new();
    for path in context.pop_var().children()? {
        input = input.update(path.array()?.clone().as_slice(), &mut |old| {
            filter.run((filter_context.clone(), old)).next().unwrap_or_else(|| {
                emptied.push(path.clone());
                Ok(Value::Null)
            })
        })?;
    }
    Ok(if emptied.is_empty() { input } else { delete_paths(input, &Array::from_iter(emptied))? })
}

fn with_member(mut object: Value, key: Value, value: Value) -> Result {
    if let Value::Object(members) = &mut object {
        members.insert(key.into_key()?, value);
    }
    Ok(object)
}
