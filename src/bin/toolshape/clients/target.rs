//! Reads an entry as its client would, so that we can reach the server ourselves.

use std::{
    env,
    path::{self, Path, PathBuf},
};

use anyhow::{Context, anyhow};

use super::{Dialect, Launch, Proxied, ServerEntry, Value};
use crate::{
    lazy_regex::regex,
    server::{Target, header, with_variables},
};

pub(super) fn of(entry: &ServerEntry<'_>, file: &Path) -> anyhow::Result<Target> {
    let reader = EntryReader { entry, workspace: workspace(file)? };
    match entry.launch().map_err(anyhow::Error::msg)? {
        Launch::Command(words) => reader.command(&words),
        Launch::Proxied(proxied) if proxied.server.is_empty() => reader.upstream(&proxied),
        Launch::Proxied(proxied) => reader.command(&proxied.server),
        Launch::Remote(remote) => {
            let written = remote.headers.iter().map(|member| header(&member.name, &reader.text(&member.value)?));
            let variable = remote.token_variable.and_then(|member| member.value.text());
            let token = variable.map(|name| header("authorization", &with_variables(&format!("Bearer ${{{name}}}"))?));
            let headers = written.chain(token).collect::<anyhow::Result<_>>()?;
            Ok(Target::Remote { url: reader.text(&entry.address.value)?, headers })
        }
    }
}

/// The folder that a project's file is for: its own, or the one above a hidden one such as `.vscode`.
fn workspace(file: &Path) -> anyhow::Result<PathBuf> {
    let file = path::absolute(file)?;
    let is_hidden = |folder: &Path| folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    Ok(file.ancestors().skip(1).find(|folder| !is_hidden(folder)).unwrap_or(&file).to_owned())
}

struct EntryReader<'a> {
    entry: &'a ServerEntry<'a>,
    workspace: PathBuf,
}

impl EntryReader<'_> {
    fn command(&self, words: &[&Value]) -> anyhow::Result<Target> {
        let words = words.iter().map(|word| Ok(self.text(word)?.into())).collect::<anyhow::Result<_>>()?;
        let folder = self.entry.table.get("cwd").map(|folder| self.text(folder)).transpose()?;
        Ok(Target::Command {
            words,
            env: self.environment()?,
            folder: folder.map(|folder| self.workspace.join(folder)),
        })
    }

    fn environment(&self) -> anyhow::Result<Vec<(String, String)>> {
        let variables = self.entry.table.get(self.entry.dialect.environment_key()).map_or(&[][..], Value::members);
        variables.iter().map(|variable| Ok((variable.name.clone(), self.text(&variable.value)?))).collect()
    }

    /// The remote server that a proxy's flags name.
    fn upstream(&self, proxied: &Proxied<'_>) -> anyhow::Result<Target> {
        let url = proxied.values("--upstream").next().context("its proxy names no server after `--` or --upstream")?;
        let environment = self.environment()?;
        let variable = |name: &str| {
            let own = environment.iter().find(|(own, _)| own == name).map(|(_, value)| value.clone());
            own.or_else(|| env::var(name).ok())
        };
        let mut headers = Vec::new();
        for flag in proxied.values("--header").filter_map(Value::text) {
            let (name, value) = flag.split_once(':').context("a --header has no colon")?;
            headers.push(header(name, &fill(value, variable)?)?);
        }
        for flag in proxied.values("--header-env").filter_map(Value::text) {
            let (name, value) = flag.split_once('=').context("a --header-env has no `=`")?;
            headers.push(header(name, &variable(value).with_context(|| format!("the header {name} has no value"))?)?);
        }
        Ok(Target::Remote { url: self.text(url)?, headers: headers.into_iter().collect() })
    }

    /// A value with its variables filled in. Codex has none.
    fn text(&self, value: &Value) -> anyhow::Result<String> {
        let text = value.text().unwrap_or(self.entry.spelling(value));
        if self.entry.dialect == Dialect::Codex {
            return Ok(text.to_owned());
        }
        fill(text, |name| match name {
            "workspaceFolder" => Some(self.workspace.display().to_string()),
            "userHome" => env::home_dir().map(|home| home.display().to_string()),
            "pathSeparator" | "/" => Some(path::MAIN_SEPARATOR.into()),
            _ => env::var(name).ok(),
        })
    }
}

/// Fills in `${NAME}`, `${NAME:-default}`, `${env:NAME}` and `{env:NAME}`, and a whole value of `$NAME`.
fn fill(text: &str, variable: impl Fn(&str) -> Option<String>) -> anyhow::Result<String> {
    let references =
        regex!(r"(?:\$?\{env:|\$\{)(?<name>[^}]+?)(?::-(?<default>[^}]*))?\}|^(?<scheme>Bearer )?\$(?<bare>\w+)$");
    let mut filled = String::new();
    let mut done = 0;
    for reference in references.captures_iter(text) {
        let part = |name| reference.name(name).map(|part| part.as_str());
        let name = part("name").or(part("bare")).unwrap_or_default();
        let value = variable(name).or(part("default").map(String::from));
        let whole = reference.get(0).map_or(0..0, |whole| whole.range());
        filled += &text[done..whole.start];
        filled += part("scheme").unwrap_or_default();
        filled += &value.ok_or_else(|| anyhow!("it needs `{name}`, which is not in the environment"))?;
        done = whole.end;
    }
    Ok(filled + &text[done..])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clients::servers;

    #[test]
    fn every_clients_variables_are_filled_in() {
        let filled = |text| fill(text, |name| (name == "A").then(|| "a".to_owned())).map_err(|error| error.to_string());
        assert_eq!(filled("${A} ${env:A} {env:A} ${B:-b} {A} 5$A").unwrap(), "a a a b {A} 5$A");
        assert_eq!(filled("Bearer $A").unwrap(), "Bearer a");
        assert_eq!(filled("${input:key}").unwrap_err(), "it needs `input:key`, which is not in the environment");
    }

    #[test]
    fn servers_are_reached_without_their_proxies() {
        let text = r#"{"servers": {
            "off": {"command": "a", "enabled": false},
            "git": {"command": "toolshape", "args": ["proxy", "--", "git", 7], "env": {"A": "b"}, "cwd": "src"},
            "api": {"command": "toolshape", "args": ["proxy", "--upstream", "u", "--header-env", "Key=K"], "env": {"K": "k"}}
        }}"#;
        let servers = servers(Path::new(".vscode/mcp.json"), text).unwrap();
        let [(_, Ok(Target::Command { words, env, folder })), (_, Ok(Target::Remote { url, headers }))] = &*servers
        else {
            panic!("expected a command and a remote server");
        };
        assert!(*words == ["git", "7"] && *env == [("A".to_owned(), "b".to_owned())]);
        assert_eq!(*folder, path::absolute("src").ok());
        assert!(url == "u" && headers["key"] == "k");
    }
}
