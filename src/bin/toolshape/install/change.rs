//! What is to change in one client's file: worked out, shown, and then written.

use std::{
    fmt::Write as _,
    fs,
    io::{self, Write},
    path::Path,
};

use anyhow::{Context, ensure};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use super::{
    edit::{self, Edit},
    probe, unwrap,
};
use crate::{
    clients::{File, Launch, ServerEntry, Syntax, Value},
    input::read_text,
    show,
};

/// The longest name or path that is shown.
const SHOWN_CHARACTERS: usize = 300;

/// The edits for one server, or why it is left alone.
pub(super) type Editor<'a> = &'a dyn Fn(&ServerEntry<'_>) -> Result<Vec<Edit>, &'static str>;

/// No server hears from us until the user has agreed, since a project's file can name any address.
#[derive(Clone, Copy)]
pub(super) enum Stage {
    Preview,
    Agreed,
}

/// What becomes of one server.
enum Verdict {
    Edited,
    /// It is edited unless it turns out to need a sign-in.
    Unasked,
    LeftAlone(&'static str),
}

pub(super) struct Change {
    /// The file as it was read.
    bytes: Vec<u8>,
    syntax: Syntax,
    text: String,
    pub(super) servers: usize,
    pub(super) changed_servers: usize,
    /// What happens to each server.
    pub(super) diff: String,
}

impl Change {
    pub(super) fn of(path: &Path, editor: Editor<'_>, stage: Stage) -> anyhow::Result<Self> {
        Self::of_bytes(fs::read(path)?, Syntax::of(path), editor, stage)
    }

    /// The change that a preview stands for, to the file as it was then.
    pub(super) fn agreed(&self, editor: Editor<'_>) -> anyhow::Result<Self> {
        Self::of_bytes(self.bytes.clone(), self.syntax, editor, Stage::Agreed)
    }

    fn of_bytes(bytes: Vec<u8>, syntax: Syntax, editor: Editor<'_>, stage: Stage) -> anyhow::Result<Self> {
        let old_text = read_text(&*bytes)?;
        let old = File::parse(&old_text, syntax)?;
        let entries = old.entries();
        let mut edits = Vec::new();
        let mut edit_one = |entry| {
            let own = editor(entry)?;
            let verdict = if own.is_empty() { Verdict::Edited } else { probed(entry, stage)? };
            edits.extend(own);
            Ok(verdict)
        };
        let verdicts: Vec<_> = entries.iter().map(|entry| edit_one(entry).unwrap_or_else(Verdict::LeftAlone)).collect();
        let text = edit::apply(&old_text, edits);

        // Whichever way it goes, the file must list the same servers once the proxy is taken away.
        let new = File::parse(&text, syntax).ok().filter(|new| without_proxies(new) == without_proxies(&old));
        let new = new.context("its servers are laid out in a way that cannot be edited safely")?;
        let mut diff = String::new();
        let mut changed_servers = 0;
        for ((before, after), verdict) in entries.iter().zip(&new.entries()).zip(verdicts) {
            let name = show::printable(before.name, SHOWN_CHARACTERS);
            let [before, after] = [before, after].map(|entry| show::printable(&summary(entry), usize::MAX));
            match verdict {
                Verdict::LeftAlone(reason) => writeln!(diff, "  {name}: left alone, since {reason}")?,
                _ if before == after => writeln!(diff, "  {name}: unchanged")?,
                Verdict::Edited => writeln!(diff, "  {name}\n-   {before}\n+   {after}")?,
                Verdict::Unasked => writeln!(diff, "  {name}, unless it needs a sign-in\n-   {before}\n+   {after}")?,
            }
            changed_servers += usize::from(before != after);
        }
        let servers = entries.len();
        Ok(Self { bytes, syntax, text, servers, changed_servers, diff })
    }

    /// Replaces the file in one step. A link to it, its owner, its permissions and its encoding stay.
    pub(super) fn write(&self, path: &Path) -> anyhow::Result<()> {
        let path = fs::canonicalize(path)?;
        let metadata = fs::metadata(&path)?;
        let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        draft.write_all(&self.encoded())?;
        keep_owner(draft.as_file(), &metadata).context("cannot keep its owner")?;
        draft.as_file().set_permissions(metadata.permissions())?;
        draft.as_file().sync_all()?;
        // Claude Code rewrites its file often, and the user may have taken a while to answer.
        ensure!(fs::read(&path)? == self.bytes, "another program changed it meanwhile; run this again");
        draft.persist(&path)?;
        Ok(())
    }

    fn encoded(&self) -> Vec<u8> {
        let Some((encoding, _)) = Encoding::for_bom(&self.bytes) else { return self.text.clone().into_bytes() };
        let marked = format!("\u{feff}{}", self.text);
        match encoding {
            _ if encoding == UTF_16LE => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ if encoding == UTF_16BE => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => marked.into_bytes(),
        }
    }
}

/// The error says why a remote server would not work through the proxy.
fn probed(entry: &ServerEntry<'_>, stage: Stage) -> Result<Verdict, &'static str> {
    let Launch::Remote(remote) = entry.launch()? else { return Ok(Verdict::Edited) };
    match (probe::is_needed(&remote)?, stage) {
        (false, _) => Ok(Verdict::Edited),
        (true, Stage::Preview) => Ok(Verdict::Unasked),
        (true, Stage::Agreed) => probe::run(remote.url).map(|()| Verdict::Edited),
    }
}

#[cfg(unix)]
fn keep_owner(file: &fs::File, old: &fs::Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};
    fchown(file, Some(old.uid()), Some(old.gid()))
}

#[cfg(not(unix))]
fn keep_owner(_: &fs::File, _: &fs::Metadata) -> io::Result<()> {
    Ok(())
}

fn without_proxies(file: &File<'_>) -> String {
    let edits = file.entries().into_iter().flat_map(|entry| unwrap::edits(&entry).unwrap_or_default());
    edit::apply(file.text, edits.collect())
}

/// How the server is reached. Its arguments, headers, environment and the path of its URL may be secret, so `…` stands
/// for them.
fn summary(entry: &ServerEntry<'_>) -> String {
    let text = |word: &Value| word.text().unwrap_or_default().to_owned();
    let command = |words: &[&Value]| text(words[0]) + if words.len() > 1 { " …" } else { "" };
    match entry.launch() {
        Ok(Launch::Command(words)) => command(&words),
        Ok(Launch::Remote(remote)) => origin(remote.url),
        Ok(Launch::Proxied(proxied)) => {
            let flags = ["--config", "--server", "--record", "--max-tokens"].into_iter().flat_map(|flag| {
                let apart = proxied.values(flag).map(move |value| format!("{flag} {}", text(value)));
                apart.chain(
                    proxied
                        .flags
                        .iter()
                        .map(|word| text(word))
                        .filter(move |word| word.starts_with(&format!("{flag}="))),
                )
            });
            let upstream = proxied.values("--upstream").map(|url| format!("--upstream {}", origin(&text(url))));
            let server = (!proxied.server.is_empty()).then(|| format!("-- {}", command(&proxied.server)));
            let words =
                [text(proxied.program), "proxy".to_owned()].into_iter().chain(flags).chain(upstream).chain(server);
            words.collect::<Vec<_>>().join(" ")
        }
        Err(_) => "…".to_owned(),
    }
}

fn origin(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return "…".to_owned() };
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    format!("{scheme}://{}/…", authority.rsplit('@').next().unwrap_or_default())
}
