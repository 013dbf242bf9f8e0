//! Inputs for the benchmarks: generated from a seed, or the files in the folder that `TOOLSHAPE_BENCH_INPUTS` names.

#![allow(dead_code, reason = "each benchmark uses a part of this module")]

use std::{env, fs, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use fastrand::Rng;
use serde_json::{Value, json};

/// A named text.
pub(crate) struct Input {
    pub(crate) name: String,
    pub(crate) text: String,
}

/// Makes a text of about so many bytes.
pub(crate) type Generator = fn(&mut Rng, usize) -> String;

/// The names end as a file's would, so that a benchmark can pick out JSON from either source.
pub(crate) const GENERATORS: [(&str, Generator); 6] = [
    ("issues.json", |rng, bytes| issues(rng, bytes).to_string()),
    ("indented.json", |rng, bytes| format!("{:#}", issues(rng, bytes * 2 / 3))),
    ("log.txt", |rng, bytes| repeat(rng, bytes, log_line)),
    ("prose.md", |rng, bytes| repeat(rng, bytes, |rng| sentence(rng, 6..24) + pick(rng, &[". ", ". ", ", ", ".\n\n"]))),
    ("cjk.txt", |rng, bytes| repeat(rng, bytes, chinese_clause)),
    ("base64.txt", |rng, bytes| BASE64_STANDARD.encode((0..bytes * 3 / 4).map(|_| rng.u8(..)).collect::<Vec<_>>())),
];

/// The real files if a folder is named, and otherwise a text of about 256 KB from each generator.
pub(crate) fn all() -> Vec<Input> {
    let Some(folder) = env::var_os("TOOLSHAPE_BENCH_INPUTS") else {
        let generate = |(name, generate): (&str, Generator)| Input {
            name: name.to_owned(),
            text: generate(&mut Rng::with_seed(1), 256 << 10),
        };
        return GENERATORS.map(generate).into();
    };
    let entries = fs::read_dir(&folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut paths: Vec<_> = entries.map(|entry| entry.expect("the folder can be listed").path()).collect();
    paths.sort();
    paths.iter().filter(|path| path.is_file()).map(|path| read(path)).collect()
}

fn read(path: &Path) -> Input {
    Input {
        name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        text: fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display())),
    }
}

/// A listing such as an issue tracker's API returns.
pub(crate) fn issues(rng: &mut Rng, bytes: usize) -> Value {
    let mut items = Vec::new();
    let mut size = 0;
    while size < bytes {
        let item = issue(rng, items.len() + 1);
        size += item.to_string().len();
        items.push(item);
    }
    json!({"total_count": items.len(), "items": items, "next_cursor": hex(rng, 16)})
}

fn issue(rng: &mut Rng, number: usize) -> Value {
    let login = name(rng);
    let user = rng.u32(..9_000_000);
    json!({
        "id": rng.u32(..),
        "number": number,
        "url": format!("https://api.example.com/repos/acme/widgets/issues/{number}"),
        "title": sentence(rng, 3..9),
        "state": pick(rng, &["open", "closed"]),
        "locked": false,
        "user": {"login": login, "id": user, "avatar_url": format!("https://avatars.example.com/u/{user}?v=4")},
        "labels": (0..rng.usize(..3)).map(|_| json!({"name": word(rng), "color": hex(rng, 6)})).collect::<Vec<_>>(),
        "milestone": null,
        "comments": rng.u8(..40),
        "head_sha": hex(rng, 40),
        "created_at": time(rng),
        "updated_at": time(rng),
        "body": sentence(rng, 10..80),
    })
}

fn repeat(rng: &mut Rng, bytes: usize, part: fn(&mut Rng) -> String) -> String {
    let mut text = String::new();
    while text.len() < bytes {
        text += &part(rng);
    }
    text
}

fn log_line(rng: &mut Rng) -> String {
    let time = time(rng);
    let level = pick(rng, &["INFO ", "INFO ", "DEBUG", "WARN "]);
    format!(
        "{time} {level} [{}] {} request={} took={}ms\n",
        word(rng),
        sentence(rng, 3..9),
        hex(rng, 12),
        rng.u16(..900)
    )
}

/// Common characters in no meaningful order, so that nearly every piece is new.
fn chinese_clause(rng: &mut Rng) -> String {
    const COMMON: &str = "的一是在不了有和人这中大为上个国我以要他时来用们生到作地于出就分对成会可主发年动同工也能下过子说产种面而方后多定行学法所民得经";
    let characters = (0..rng.usize(4..20)).map(|_| 3 * rng.usize(..COMMON.len() / 3)).map(|at| &COMMON[at..at + 3]);
    characters.collect::<String>() + pick(rng, &["，", "，", "。"])
}

fn sentence(rng: &mut Rng, words: std::ops::Range<usize>) -> String {
    (0..rng.usize(words)).map(|_| word(rng)).collect::<Vec<_>>().join(" ")
}

/// Mostly a common word, and sometimes a made-up one that no vocabulary has.
fn word(rng: &mut Rng) -> String {
    #[rustfmt::skip]
    const COMMON: &[&str] = &[
        "the", "a", "to", "of", "and", "in", "is", "when", "that", "with", "for", "not", "on", "it", "after", "should",
        "request", "error", "file", "server", "value", "page", "user", "build", "fails", "returns", "missing", "update",
        "configuration", "timeout", "connection", "version", "cache", "window", "default", "release", "memory", "slow",
    ];
    if rng.u8(..20) == 0 { name(rng) } else { pick(rng, COMMON).to_owned() }
}

fn name(rng: &mut Rng) -> String {
    let syllable = |rng: &mut Rng| [rng.choice(b"bdfgklmnprstvz"), rng.choice(b"aeiou")];
    (0..rng.usize(2..5)).flat_map(|_| syllable(rng)).flatten().map(|&letter| char::from(letter)).collect()
}

fn time(rng: &mut Rng) -> String {
    let [month, day, hour, minute, second] = [1..13, 1..29, 0..24, 0..60, 0..60].map(|range| rng.u8(range));
    format!("2024-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}Z")
}

fn hex(rng: &mut Rng, digits: usize) -> String {
    (0..digits).map(|_| rng.digit(16)).collect()
}

fn pick(rng: &mut Rng, choices: &[&'static str]) -> &'static str {
    choices[rng.usize(..choices.len())]
}
