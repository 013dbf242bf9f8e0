//! Takes the proxy away from one server. It works from the file alone, so edits made since `install` are kept.

use super::edit::Edit;
use crate::clients::{Dialect, Launch, Proxied, ServerEntry, Value};

/// The error says why a server that runs the proxy is left alone.
pub(super) fn edits(entry: &ServerEntry<'_>) -> Result<Vec<Edit>, &'static str> {
    let Ok(Launch::Proxied(proxied)) = entry.launch() else { return Ok(Vec::new()) };
    let edits = match proxied.server.first() {
        Some(program) => command(entry, &proxied, program),
        None => remote(entry, &proxied),
    };
    edits.ok_or("its proxy was not written by `toolshape install`")
}

fn command(entry: &ServerEntry<'_>, proxied: &Proxied<'_>, program: &Value) -> Option<Vec<Edit>> {
    if entry.dialect == Dialect::Opencode {
        return Some(vec![Edit::remove(proxied.program.span.start..program.span.start)]);
    }
    let args = entry.table.member("args")?;
    let start = proxied.subcommand.span.start;
    let removed = match (proxied.server.get(1), &entry.file.text[program.span.end..args.value.span.end]) {
        (Some(first), _) => Edit::remove(start..first.span.start),
        (None, "]") => Edit::remove_member(entry, args),
        // A formatter may have added a comma since.
        (None, rest) if rest.trim_start().starts_with(',') => Edit::replace(args.value.span.clone(), "[]"),
        (None, rest) => Edit::remove(start..program.span.end + usize::from(rest.starts_with(' '))),
    };
    Some(vec![Edit::replace(proxied.program.span.clone(), entry.spelling(program)), removed])
}

fn remote(entry: &ServerEntry<'_>, proxied: &Proxied<'_>) -> Option<Vec<Edit>> {
    let mut spelled_as = proxied.values("--restore-as").next()?.text()?.split(':');
    let url = proxied.values("--upstream").next()?;
    let mut edits = vec![
        Edit::reword(entry, &entry.address.key, spelled_as.next()?),
        Edit::replace(entry.address.value.span.clone(), entry.spelling(url)),
    ];
    edits.extend(entry.table.member("args").map(|args| Edit::remove_member(entry, args)));
    if let Some(kind) = entry.table.get("type") {
        // Some clients add a `type` when they save the file.
        edits.push(Edit::reword(entry, &kind.span, spelled_as.next().unwrap_or("http")));
    }
    if let Some(environment) = entry.table.member(entry.dialect.environment_key()) {
        edits.push(Edit::reword(entry, &environment.key, entry.dialect.headers_key()));
        let headers: Vec<_> = proxied.values("--header-env").filter_map(|flag| flag.text()?.split_once('=')).collect();
        // Any other variable would be sent to the server as a header.
        for variable in environment.value.members() {
            let (header, _) = headers.iter().find(|(_, name)| *name == variable.name)?;
            edits.push(Edit::reword(entry, &variable.key, header));
        }
    }
    match (entry.table.member("env_vars"), proxied.values("--header").count()) {
        (None, 0) => {}
        (Some(variables), 1) => {
            let [token] = variables.value.list()? else { return None };
            edits.push(Edit::reword(entry, &variables.key, "bearer_token_env_var"));
            edits.push(Edit::replace(variables.value.span.clone(), entry.spelling(token)));
        }
        _ => return None,
    }
    Some(edits)
}
