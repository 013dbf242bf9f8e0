//! `count_by`: how many records have each value.

use std::{borrow::Cow, cmp::Reverse, collections::HashMap, fmt::Write as _};

use super::{Answer, dotted, records::Records, remark};
use crate::{
    json::{Kind, Node, quoted},
    view::{Draft, Role, counted, draft::role_at},
};

/// What tells values apart: whether it is a string, and its text or its minified JSON.
type Identity<'a> = (bool, Cow<'a, str>);

struct Tally<'a> {
    value: Node<'a>,
    role: Option<Role>,
    count: usize,
    /// The last record that counted, since a list can hold a value twice.
    record: usize,
}

fn identity(value: Node<'_>) -> Identity<'_> {
    let json = || if value.is_container() { value.minified().into() } else { value.raw().into() };
    (value.kind() == Kind::String, value.as_str().unwrap_or_else(json))
}

pub(super) fn count_by(records: &Records<'_>, name: &str) -> Result<Answer, String> {
    let mut positions: HashMap<Identity, usize, foldhash::fast::RandomState> = HashMap::default();
    let mut tallies: Vec<Tally> = Vec::new();
    let mut record = 0;
    let mut lacking = 0;
    let mut has_lists = false;
    let mut bytes = 0;
    let pass = records.visit(|source, entry| {
        record += 1;
        let mut values = 0;
        let mut add = |value| {
            let position = *positions.entry(identity(value)).or_insert_with(|| {
                bytes += value.span().len();
                tallies.push(Tally { value, role: role_at(&source.marks, value.start()), count: 0, record: 0 });
                tallies.len() - 1
            });
            let tally = &mut tallies[position];
            tally.count += usize::from(std::mem::replace(&mut tally.record, record) != record);
            values += 1;
        };
        dotted::visit(entry.value, name, &mut |value| match value.kind() {
            Kind::Array if !value.is_blank() => value.values().for_each(&mut add),
            _ => add(value),
        });
        lacking += usize::from(values == 0);
        has_lists |= values > 1;
        records.limit.check(bytes)
    })?;
    if tallies.is_empty() {
        let remark = if pass.visited == 0 { records.why_none(&pass) } else { remark::no_field(&[name], &pass) };
        return Ok(Answer::empty("{}", remark));
    }

    tallies.sort_by_key(|tally| Reverse(tally.count));
    let has_others = tallies.iter().any(|tally| tally.value.kind() != Kind::String);
    let mut out = Draft::from("{".to_owned());
    for Tally { value, role, count, .. } in &tallies {
        out.separate();
        role.iter().for_each(|&role| out.mark(role));
        // A string keeps its quotes where it would read as another value that was counted, as "1" beside 1.
        match identity(*value) {
            (true, text) if !(has_others && positions.contains_key(&(false, text.clone()))) => out.text += value.raw(),
            (true, _) => out.text += &quoted(value.raw()),
            (false, json) => out.text += &quoted(&json),
        }
        let _ = write!(out.text, ":{count}");
    }
    out.text.push('}');
    let lacking = if lacking > 0 { format!(", not counting {lacking} without it") } else { String::new() };
    let lists = if has_lists { " A record counts for each value that it has." } else { "" };
    Ok(Answer::json(
        out,
        format!("Counted {}{lacking}: {}.{lists}", pass.extent, counted(tallies.len(), "different value")),
    ))
}
