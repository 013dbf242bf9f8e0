//! Puts the proxy in front of one server. [`unwrap`](super::unwrap) undoes each edit byte for byte.
//!
//! A command moves behind `--`:
//!
//! ```text
//! "command": "npx", "args": ["-y", "server"]
//! "command": "/bin/toolshape", "args": ["proxy", "--", "npx", "-y", "server"]
//! ```
//!
//! A URL moves behind `--upstream`. Its headers become the environment, where other users cannot see them and the
//! client still fills in its own variables:
//!
//! ```text
//! "type": "http", "url": "https://a.example/mcp", "headers": {"X-Key": "${KEY}"}
//! "type": "stdio", "command": "/bin/toolshape", "args": ["proxy", "--upstream", "https://a.example/mcp",
//!   "--header-env", "X-Key=TOOLSHAPE_HEADER_X_KEY", "--restore-as", "url:http"], "env": {"TOOLSHAPE_HEADER_X_KEY": "${KEY}"}
//! ```

use std::path::Path;

use super::edit::{Edit, quoted};
use crate::clients::{Dialect, Launch, Proxied, RemoteServer, ServerEntry, Value};

/// How the proxy is to be started for one server.
pub(super) struct ProxyCommand<'a> {
    pub(super) program: &'a str,
    pub(super) flags: Vec<(&'static str, String)>,
}

/// The error says why the server is left alone.
pub(super) fn edits(entry: &ServerEntry<'_>, proxy: &ProxyCommand<'_>) -> Result<Vec<Edit>, &'static str> {
    match entry.launch()? {
        Launch::Command(words) => Ok(command(entry, words[0], proxy)),
        Launch::Remote(remote) => self::remote(entry, &remote, proxy),
        Launch::Proxied(proxied) => Ok(updated(&proxied, proxy)),
    }
}

impl ProxyCommand<'_> {
    /// `proxy` and its flags, as elements of a list.
    fn words(&self) -> Vec<String> {
        let flags = self.flags.iter().flat_map(|(flag, value)| [flag, value.as_str()]);
        ["proxy"].into_iter().chain(flags).map(quoted).collect()
    }
}

fn command(entry: &ServerEntry<'_>, program: &Value, proxy: &ProxyCommand<'_>) -> Vec<Edit> {
    let words = format!("{}, \"--\", {}", proxy.words().join(", "), entry.spelling(program));
    if entry.dialect == Dialect::Opencode {
        return vec![Edit::replace(program.span.clone(), format!("{}, {words}", quoted(proxy.program)))];
    }
    let args = entry.table.get("args");
    let moved = match (args, args.and_then(|args| args.list()?.first())) {
        (_, Some(first)) => Edit::insert(first.span.start, format!("{words}, ")),
        // The space tells `uninstall` that the list was there before.
        (Some(empty), None) => Edit::insert(empty.span.start + 1, format!("{words} ")),
        (None, None) => Edit::add_args(entry, &format!("[{words}]")),
    };
    vec![Edit::replace(program.span.clone(), quoted(proxy.program)), moved]
}

fn remote(
    entry: &ServerEntry<'_>,
    remote: &RemoteServer<'_>,
    proxy: &ProxyCommand<'_>,
) -> Result<Vec<Edit>, &'static str> {
    let environment = entry.dialect.environment_key();
    let is_taken = |key: &&str| *key != entry.address.name && entry.table.get(key).is_some();
    if ["url", "command", "args", environment, "env_vars"].iter().any(is_taken) {
        return Err("it has both a URL and keys of a command");
    }

    let url = &entry.address.value;
    let mut edits = vec![Edit::reword(entry, &entry.address.key, "command")];
    let mut words = proxy.words();
    words.extend([quoted("--upstream"), entry.spelling(url).to_owned()]);
    let headers = entry.table.member(entry.dialect.headers_key());
    edits.extend(headers.map(|headers| Edit::reword(entry, &headers.key, environment)));
    for header in remote.headers {
        let name = header.name.to_uppercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        let variable = format!("TOOLSHAPE_HEADER_{name}");
        edits.push(Edit::reword(entry, &header.key, &variable));
        words.extend(["--header-env", &format!("{}={variable}", header.name)].map(quoted));
    }
    // Codex gives a command only the variables that `env_vars` lists.
    if let Some(token) = remote.token_variable {
        edits.push(Edit::reword(entry, &token.key, "env_vars"));
        edits.push(Edit::replace(token.value.span.clone(), format!("[{}]", entry.spelling(&token.value))));
        let header = format!("Authorization: Bearer ${{{}}}", token.value.text().unwrap_or_default());
        words.extend(["--header", &header].map(quoted));
    }
    let mut spelled_as = entry.address.name.clone();
    if let Some(kind) = entry.table.get("type") {
        edits.push(Edit::reword(entry, &kind.span, entry.dialect.local_type()));
        spelled_as = format!("{spelled_as}:{}", kind.text().ok_or("its `type` is not a string")?);
    }
    words.extend(["--restore-as", &spelled_as].map(quoted));

    let words = words.join(", ");
    if entry.dialect == Dialect::Opencode {
        edits.push(Edit::replace(url.span.clone(), format!("[{}, {words}]", quoted(proxy.program))));
    } else {
        edits.push(Edit::replace(url.span.clone(), quoted(proxy.program)));
        edits.push(Edit::add_args(entry, &format!("[{words}]")));
    }
    Ok(edits)
}

/// Sets the flags that were asked for, and mends the path of a toolshape that has moved. Other flags are the user's.
fn updated(proxied: &Proxied<'_>, proxy: &ProxyCommand<'_>) -> Vec<Edit> {
    let mut edits = Vec::new();
    let program = proxied.program.text().map(Path::new);
    if program.is_some_and(|program| program.is_absolute() && !program.exists()) {
        edits.push(Edit::replace(proxied.program.span.clone(), quoted(proxy.program)));
    }
    for (flag, value) in &proxy.flags {
        let joined = format!("{flag}=");
        let with_value = proxied.flags.iter().find(|word| word.text().is_some_and(|word| word.starts_with(&joined)));
        match (proxied.values(flag).next(), with_value) {
            (Some(old), _) if old.text() == Some(value) => {}
            (Some(old), _) => edits.push(Edit::replace(old.span.clone(), quoted(value))),
            (None, Some(old)) => edits.push(Edit::replace(old.span.clone(), quoted(&(joined + value)))),
            (None, None) => {
                edits.push(Edit::insert(proxied.subcommand.span.end, format!(", {}, {}", quoted(flag), quoted(value))));
            }
        }
    }
    edits
}
