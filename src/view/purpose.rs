//! What a tool is for, as far as its name, its annotations and a call's arguments tell.

use serde_json::Value;

use super::words::Words;
use crate::{Tool, ToolCall};

/// A tool with one of these words in its name tells about what a path names, and does not give its content.
const SURVEYS: [&str; 17] = [
    "list",
    "ls",
    "search",
    "find",
    "grep",
    "glob",
    "query",
    "tree",
    "stat",
    "info",
    "log",
    "diff",
    "status",
    "history",
    "analyze",
    "lint",
    "diagnostics",
];

const READS_FILES: [&str; 5] = ["file", "files", "cat", "blob", "download"];

/// The last word of an argument that holds a path.
const PATH_NAMES: [&str; 8] = ["path", "paths", "file", "files", "filename", "filenames", "filepath", "pathname"];

/// The last word of an argument that holds what to look for, which may well be the name of a file.
const QUERY_NAMES: [&str; 9] = ["query", "q", "search", "pattern", "term", "text", "keyword", "keywords", "glob"];

const JSON_EXTENSIONS: [&str; 7] = ["jsonc", "json5", "jsonl", "jsonld", "ipynb", "har", "webmanifest"];

const LONGEST_PATH: usize = 4_096;

const FETCHES: [&str; 20] = [
    "get", "list", "read", "search", "find", "fetch", "query", "show", "view", "describe", "browse", "export",
    "retrieve", "lookup", "select", "sql", "scrape", "crawl", "grep", "snapshot",
];

const CHANGES: [&str; 44] = [
    "add", "append", "apply", "approve", "archive", "assign", "cancel", "checkout", "clear", "click", "close",
    "commit", "create", "delete", "deploy", "drag", "drop", "edit", "fill", "fork", "hover", "insert", "install",
    "merge", "move", "patch", "press", "publish", "purge", "push", "put", "remove", "rename", "reply", "reset",
    "resize", "save", "send", "set", "start", "stop", "update", "upload", "write",
];

/// Whether the result of `call` is the content of a file, which a model may edit and write back.
///
/// It is if an argument is the path of a file, unless the tool's name says that it lists, searches or the like.
pub(crate) fn reads_file(call: &ToolCall) -> bool {
    let tool = Words::of(call.name());
    !tool.has(&SURVEYS) && names_file("", call.arguments(), &tool)
}

fn names_file(argument: &str, value: &Value, tool: &Words) -> bool {
    match value {
        Value::String(text) => is_path_of_file(&Words::of(argument), text.trim(), tool),
        Value::Array(items) => items.iter().any(|item| names_file(argument, item, tool)),
        Value::Object(members) => members.iter().any(|(name, member)| names_file(name, member, tool)),
        Value::Null | Value::Bool(_) | Value::Number(_) => false,
    }
}

fn is_path_of_file(argument: &Words, text: &str, tool: &Words) -> bool {
    // Many APIs end their addresses in `.json`.
    let is_address = text.starts_with("http:") || text.starts_with("https:");
    if text.len() > LONGEST_PATH || text.contains('\n') || is_address || QUERY_NAMES.contains(&argument.last()) {
        return false;
    }
    let file_name = text.rsplit(['/', '\\']).next().unwrap_or(text);
    let extension = file_name.rsplit_once('.').map_or("", |(_, extension)| extension).to_ascii_lowercase();
    let has_extension = extension.starts_with(char::is_alphabetic) && extension.chars().all(char::is_alphanumeric);
    let is_rooted =
        ["/", "./", "../", "~/", "file:"].iter().any(|root| text.starts_with(root)) || text.get(1..3) == Some(":\\");
    let is_one_word = !text.contains(char::is_whitespace);
    if PATH_NAMES.contains(&argument.last()) || is_rooted && is_one_word {
        has_extension || tool.has(&READS_FILES)
    } else if let Some(printed) = text.strip_prefix("cat ") {
        matches!(argument.last(), "command" | "cmd") && !printed.contains(['|', '>', ';', '&'])
    } else {
        let is_json = has_extension && extension.ends_with("json") || JSON_EXTENSIONS.contains(&&*extension);
        is_one_word && is_json || has_extension && tool.has(&READS_FILES)
    }
}

/// Whether a tool's results may be large enough that a choice of format is worth its place in the definition.
pub(crate) fn may_return_much(tool: &Tool) -> bool {
    let name = Words::of(tool.name());
    // The first verb decides: `get_merge_request` fetches, and `create_list` does not.
    let first_verb = name.iter().find(|word| FETCHES.contains(word) || CHANGES.contains(word));
    match (tool.hint("readOnlyHint"), first_verb) {
        (Some(true), _) => true,
        // SQL may write, and yet mostly reads.
        (Some(false), _) => first_verb.is_some_and(|verb| matches!(verb, "query" | "sql")),
        (None, Some(verb)) => FETCHES.contains(&verb),
        (None, None) => tool.hint("destructiveHint") != Some(true),
    }
}
