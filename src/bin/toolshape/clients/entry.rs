//! One server in a client's file.

use super::{File, Member, Syntax, Value};

/// The keys with which some client signs in to a remote server, or fetches its credentials.
const SIGN_IN_KEYS: [&str; 7] =
    ["oauth", "auth", "authProviderType", "oauth_resource", "scopes", "headersHelper", "http_headers_helper"];

/// The ways in which clients spell a server.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// Claude Code, Claude Desktop, Cursor, VS Code and Gemini CLI.
    Common,
    Codex,
    /// Its `command` is a list that holds the arguments too.
    Opencode,
}

impl Dialect {
    pub(crate) fn environment_key(self) -> &'static str {
        if self == Self::Opencode { "environment" } else { "env" }
    }

    pub(crate) fn headers_key(self) -> &'static str {
        if self == Self::Codex { "http_headers" } else { "headers" }
    }

    /// The `type` of a server that the client starts.
    pub(crate) fn local_type(self) -> &'static str {
        if self == Self::Opencode { "local" } else { "stdio" }
    }
}

pub(crate) struct ServerEntry<'a> {
    pub(crate) file: &'a File<'a>,
    pub(crate) name: &'a str,
    pub(crate) table: &'a Value,
    pub(crate) dialect: Dialect,
    /// The member that holds the command or the URL.
    pub(crate) address: &'a Member,
}

/// How the client reaches the server.
pub(crate) enum Launch<'a> {
    /// The program and its arguments.
    Command(Vec<&'a Value>),
    Remote(RemoteServer<'a>),
    Proxied(Proxied<'a>),
}

pub(crate) struct RemoteServer<'a> {
    pub(crate) url: &'a str,
    pub(crate) headers: &'a [Member],
    /// Codex names a variable that holds a bearer token.
    pub(crate) token_variable: Option<&'a Member>,
}

/// A command that runs `toolshape proxy`.
pub(crate) struct Proxied<'a> {
    pub(crate) program: &'a Value,
    /// The word `proxy`.
    pub(crate) subcommand: &'a Value,
    /// The words between `proxy` and `--`.
    pub(crate) flags: Vec<&'a Value>,
    /// The words after `--`. A remote server has none.
    pub(crate) server: Vec<&'a Value>,
}

impl<'a> ServerEntry<'a> {
    /// `None` if it has neither a command nor a URL, as when it only changes a server of another file.
    pub(super) fn new(file: &'a File<'a>, server: &'a Member) -> Option<Self> {
        let table = &server.value;
        // In the order in which Gemini CLI prefers them.
        let address = ["httpUrl", "url", "command"].into_iter().find_map(|key| table.member(key))?;
        let is_opencode = address.value.list().is_some() || table.get("type").and_then(Value::text) == Some("remote");
        let dialect = match file.syntax {
            Syntax::Toml => Dialect::Codex,
            Syntax::Json if is_opencode => Dialect::Opencode,
            Syntax::Json => Dialect::Common,
        };
        Some(Self { file, name: &server.name, table, dialect, address })
    }

    pub(super) fn is_enabled(&self) -> bool {
        let flag = |key| self.table.get(key).and_then(Value::flag);
        flag("enabled") != Some(false) && flag("disabled") != Some(true)
    }

    /// A value as the file spells it, quotes included.
    pub(crate) fn spelling(&self, value: &Value) -> &'a str {
        &self.file.text[value.span.clone()]
    }

    /// The error says why the proxy cannot stand in front of this server.
    pub(crate) fn launch(&self) -> Result<Launch<'a>, &'static str> {
        if self.address.name == "command" { self.command() } else { self.remote().map(Launch::Remote) }
    }

    fn command(&self) -> Result<Launch<'a>, &'static str> {
        let command = &self.address.value;
        let words: Vec<_> = match (command.list(), self.table.get("args")) {
            (Some(words), _) => words.iter().collect(),
            (None, Some(args)) => [command].into_iter().chain(args.list().ok_or("its `args` is not a list")?).collect(),
            (None, None) => vec![command],
        };
        let program = words.first().and_then(|program| program.text()).filter(|program| !program.is_empty());
        let program = program.ok_or("its `command` names no program")?;
        let is_proxy = |pair: &[&Value]| pair[0].text().is_some_and(is_toolshape) && pair[1].text() == Some("proxy");
        match words.windows(2).position(is_proxy) {
            Some(0) => {
                let mut parts = words[2..].splitn(2, |word| word.text() == Some("--"));
                let flags = parts.next().unwrap_or_default().to_vec();
                let server = parts.next().unwrap_or_default().to_vec();
                let proxied = Proxied { program: words[0], subcommand: words[1], flags, server };
                // Without `--`, the server's own flags could be taken for ours.
                let is_clear = !proxied.server.is_empty() || proxied.values("--upstream").next().is_some();
                is_clear
                    .then_some(Launch::Proxied(proxied))
                    .ok_or("it already runs toolshape, with no `--` before the server")
            }
            Some(_) => Err("it already runs toolshape, through another program"),
            None if is_command_line(program) => Err("its `command` holds arguments too; move them to `args`"),
            None => Ok(Launch::Command(words)),
        }
    }

    fn remote(&self) -> Result<RemoteServer<'a>, &'static str> {
        let url = self.address.value.text().ok_or("its URL is not a string")?;
        let is_on = |value: &Value| value.flag().or(value.get("enabled").and_then(Value::flag)) != Some(false);
        if SIGN_IN_KEYS.iter().any(|key| self.table.get(key).is_some_and(is_on)) {
            return Err("it needs a sign-in, which only the client can do");
        }
        let kind = self.table.get("type").and_then(Value::text);
        let path = url.split(['?', '#']).next().unwrap_or_default().trim_end_matches('/');
        // Cursor, Gemini CLI and opencode fall back to the older transport by themselves.
        if kind == Some("sse") || path.ends_with("/sse") {
            return Err("it speaks the older HTTP+SSE transport, and the proxy only streamable HTTP");
        }
        if kind.is_some_and(|kind| kind != "remote" && !kind.to_lowercase().ends_with("http")) {
            return Err("its `type` is not streamable HTTP");
        }
        if self.table.get("env_http_headers").is_some_and(|headers| !headers.members().is_empty()) {
            return Err("it has `env_http_headers`; write `toolshape proxy --upstream URL --header-env` by hand");
        }
        let headers = self.table.get(self.dialect.headers_key()).map_or(&[][..], Value::members);
        Ok(RemoteServer { url, headers, token_variable: self.table.member("bearer_token_env_var") })
    }
}

impl<'a> Proxied<'a> {
    /// The word after each use of `flag`.
    pub(crate) fn values(&self, flag: &str) -> impl Iterator<Item = &'a Value> {
        self.flags.windows(2).filter(move |pair| pair[0].text() == Some(flag)).map(|pair| pair[1])
    }
}

/// A file may have been written on another system, so either slash ends a folder.
pub(crate) fn is_toolshape(program: &str) -> bool {
    program.rsplit(['/', '\\']).next().is_some_and(|name| name.to_lowercase().starts_with("toolshape"))
}

/// Cursor splits `npx -y server` itself, whereas `C:\Program Files\node.exe` is one program.
fn is_command_line(program: &str) -> bool {
    let Some((first, rest)) = program.split_once(' ') else { return false };
    let is_argument = |word: &str| word.starts_with(['-', '/', '.']) || word.contains('=');
    !std::path::Path::new(program).is_file() && (!first.contains(['/', '\\']) || rest.split(' ').any(is_argument))
}
