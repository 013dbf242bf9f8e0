//! Imports point one way, as `docs/architecture.md` says.

use std::{fs, path::Path};

use regex::Regex;

/// From the bottom up: each folder, and the names by which code would refer to it. None may name a later one.
const FOLDERS: [(&str, &str); 6] = [
    ("json", r"\bjson::|\bJsonPath\b"),
    ("config call", r"\b(config|call)::|\b(ToolConfig|ToolCall|ToolResult)\b"),
    ("view", r"\bview::"),
    ("store", r"\bstore::\{?[A-Za-z_]*(Entry|Store\b|Cursor|open)"),
    ("layer", r"\blayer::|\bShapeLayer\b"),
    ("mcp measure", r"\b(mcp|measure)::"),
];

fn assert_never_names(path: &Path, names: &Regex) {
    if path.is_dir() {
        return path.read_dir().unwrap().for_each(|entry| assert_never_names(&entry.unwrap().path(), names));
    }
    for line in fs::read_to_string(path).unwrap().lines().filter(|line| !line.trim_start().starts_with("//")) {
        assert!(!names.is_match(line), "{}: {line}", path.display());
    }
}

#[test]
fn no_folder_imports_from_one_above_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for (height, (folders, _)) in FOLDERS.iter().enumerate() {
        for (_, names) in &FOLDERS[height + 1..] {
            folders.split(' ').for_each(|folder| assert_never_names(&source.join(folder), &Regex::new(names).unwrap()));
        }
    }
    assert_never_names(&source.join("json"), &Regex::new(r"\bTokenizer\b").unwrap());
    assert_never_names(&source.join("view"), &Regex::new(r"\b(tower|tokio)::").unwrap());
}

/// The modules of `layer/`, from the bottom up. The named layers stand above all of these.
const LAYER_MODULES: [&str; 9] =
    ["service", "recent", "storage", "reader_name", "short_ids", "guard", "deliver", "planning", "pagination"];

#[test]
fn the_modules_of_the_layers_import_in_no_circle() {
    let layer = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/layer");
    for (height, module) in LAYER_MODULES.iter().enumerate() {
        let above =
            [&LAYER_MODULES[height + 1..], &["format", "budget", "enrich", "shape", "stack"]].concat().join("|");
        let names = Regex::new(&format!(r"\b({above})::[A-Za-z{{]")).unwrap();
        let folder = layer.join(module);
        assert_never_names(&if folder.is_dir() { folder } else { folder.with_extension("rs") }, &names);
    }
}
