//! Tells the model why its program failed, and how to mend it.

use jaq_core::compile::Undefined;
use regex::Captures;

use super::{
    compile::signatures,
    meter::{DEEPEST_VALUE, Limit},
    sites::PathSite,
    syntax::SyntaxError,
    value::{Error, Value},
};
use crate::{json::quoted, lazy_regex::regex, view::notice::printable};

/// The most characters of the program that a message repeats.
const EXCERPT: usize = 24;

/// The most of an error's text that a message repeats. Bytes follow tokens more closely than characters do.
const ERROR_BYTES: usize = 150;

/// How alike two names must be, by their edit distance, for one to be offered in place of the other.
const LEAST_SIMILARITY: f64 = 0.6;

const ONLY_THE_RESULT: &str = "A program sees only the result, as `.`; its lines or rows are one array.";

/// Names from other languages and from jq's command line, and what to write instead.
const INSTEAD: [(&[&str], &str); 13] = [
    (&["count", "len", "size"], "Use `length`."),
    (&["sum", "total"], "Use `add`, as in `map(.price) | add`."),
    (&["avg", "average", "mean"], "Use `add / length`."),
    (&["distinct", "uniq"], "Use `unique` or `unique_by(f)`."),
    (&["filter", "where", "find"], "Use `map(select(f))`."),
    (&["head", "take", "slice", "substr", "substring"], "Use a slice, such as `.[:5]`."),
    (&["lower", "lowercase", "tolower", "downcase"], "Use `ascii_downcase`."),
    (&["upper", "uppercase", "toupper", "upcase"], "Use `ascii_upcase`."),
    (&["replace"], "Use `gsub(regex; text)`."),
    (&["includes", "like"], "Use `contains(\"text\")` or `test(\"regex\")`."),
    (&["count_by"], "Use `group_by(f) | map([(.[0] | f), length])`."),
    (&["None", "True", "False", "NULL"], "Write `null`, `true` or `false`."),
    (&["env", "$ENV", "$ARGS", "input", "inputs", "input_filename", "input_line_number"], ONLY_THE_RESULT),
];

/// A part of an error's text, and the usual way to mend such an error. The first that fits is given.
const MENDING: [(&str, &str); 14] = [
    ("Cannot iterate over null", "Check the key, or write `[]?` to pass over nulls."),
    ("Cannot iterate over", "Only arrays and objects have elements; `[]?` passes over the rest."),
    ("Cannot index array with string", "Go into its elements first, with `[]` or `map(f)`."),
    ("Cannot index object with number", "An object has keys, which `keys` lists."),
    ("Cannot index", "Check the path, or put `?` after the key to pass over such values."),
    ("as object key", "Convert the key with `tostring`."),
    ("divisor is zero", "Test the divisor first; it may be the length of an empty selection."),
    ("null (null)", "Give missing values a default with `//`, or drop them with `values`."),
    ("use null as", "Give missing values a default with `//`, or drop them with `values`."),
    ("not an array", "Collect a stream first, as in `[.items[] | f]`."),
    (") and ", "Convert one side with `tonumber` or `tostring`."),
    ("parsed as a number", "`tonumber?` passes over such values."),
    ("look-around", "Match the context too, and take a group, as in `capture(\"id=(?<id>[0-9]+)\").id`."),
    ("invalid path", "The left of an assignment, and the argument of `del`, must be a path such as `.a[0]`."),
];

fn excerpt(text: &str) -> String {
    format!("`{}`", printable(text, EXCERPT).replace('`', "'"))
}

pub(super) fn syntax_error(program: &str, error: &SyntaxError<'_>) -> String {
    let SyntaxError::Unexpected { expected, rest } = error else {
        return "The jq program is too long, or nested too deeply. Split it into simpler queries.".to_owned();
    };
    let offset = rest.as_ptr().addr() - program.as_ptr().addr();
    let place = match program[offset..].trim() {
        "" => "at its end".to_owned(),
        rest => format!("at character {}, {}", program[..offset].chars().count() + 1, excerpt(rest)),
    };
    match known_mistake(program) {
        Some(advice) => format!("The jq program has a syntax error {place}. {advice}"),
        None => format!("The jq program has a syntax error {place}. Expected: {expected}."),
    }
}

/// The program with the text of its strings left out, so that nothing in them is taken for syntax.
fn without_strings(program: &str) -> String {
    regex!(r#""(?:[^"\\]|\\.)*""#).replace_all(program.trim(), "\"\"").into_owned()
}

/// Advice for the habits that models bring from shells, JSONPath and other languages.
fn known_mistake(program: &str) -> Option<String> {
    let code = without_strings(program);
    let advice = if code.is_empty() {
        "Give a filter, such as `.items | length`."
    } else if regex!(r"^(jq\s|-[a-zA-Z]+\s|--[a-z]|['`].*['`]$)").is_match(&code) {
        "Give only the program, with no `jq`, flags or quotes around it."
    } else if regex!(r"^\$($|[.\[])|\[\*\]|\[\?|@\.").is_match(&code) {
        "That is JSONPath. In jq, `$.items[*].id` is `.items[].id`, and a filter is `select(.a == 1)`."
    } else if code.contains(['\'', '“', '”', '‘', '’']) {
        "Strings take plain double quotes."
    } else if code.contains("\\\"") {
        "Write quotes without a backslash before them."
    } else if regex!(r"&&|\|\||!([^=]|$)|===|!==|<>|\bnot\s+[.(]").is_match(&code) {
        "The operators are `and`, `or`, `==` and `!=`, and negation is `f | not`."
    } else if regex!(r"^(import|include|module)\b").is_match(&code) {
        "Modules are not available."
    } else if regex!(r"\bas\b[^|]*\?//").is_match(&code) {
        "Alternative patterns (`?//`) are not available. Use `if type == \"array\" then … else … end`."
    } else if regex!(r"\.\.[a-zA-Z_]").is_match(&code) {
        "To find a key at any depth, write `.. | .key? // empty`."
    } else if regex!(r"(^|[^0-9])\.[0-9]").is_match(&code) {
        "Write `.[0]` for a position, `.\"0\"` for a key and `0.5` for a number."
    } else if regex!(r"\.[a-zA-Z0-9_]*[@$[^\x00-\x7f]]").is_match(&code) {
        "Quote a key that has other characters than letters, digits and `_`, as in `.\"@id\"`."
    } else if regex!(r#"(^|[^\\])(\\\\)*\\[^"\\/bfnrtu(]"#).is_match(program) {
        "Double each backslash of a regex, as in `test(\"\\\\d+\")`."
    } else if regex!(r"\{[^:]*\w-\w|\{\s*\.|\{\s*\w+\.").is_match(&code) {
        "Give each member a key and a value, as in `{name: .user.name, \"a-b\": .x}`."
    } else {
        return dashed_key(&code);
    };
    Some(advice.to_owned())
}

/// `.content-type` reads as a subtraction.
fn dashed_key(code: &str) -> Option<String> {
    let advice = |key: Captures<'_>| format!("Quote a key with a dash: `.\"{}\"`.", printable(&key[1], EXCERPT));
    regex!(r"\.([a-zA-Z_][a-zA-Z0-9_]*(?:-[a-zA-Z0-9_]+)+)").captures(code).map(advice)
}

pub(super) fn undefined(program: &str, name: &str, kind: &Undefined) -> String {
    let shown = excerpt(name);
    if let Some((_, advice)) = INSTEAD.iter().find(|(names, _)| names.contains(&name)) {
        return format!("jq has no {shown} here. {advice}");
    }
    match kind {
        Undefined::Filter(arguments) => undefined_function(program, name, *arguments),
        Undefined::Var => format!("The jq variable {shown} is not defined. Bind it first, as in `.id as $id | …`."),
        Undefined::Label => format!("The jq label {shown} is not defined. Put `label $name |` before the `break`."),
        _ => format!("The jq module {shown} is not defined. Modules are not available."),
    }
}

fn undefined_function(program: &str, name: &str, arguments: usize) -> String {
    let shown = excerpt(name);
    let mut counts: Vec<_> = signatures().filter(|(known, _)| *known == name).map(|(_, count)| count).collect();
    counts.sort_unstable();
    if !counts.is_empty() {
        let counts = counts.iter().map(usize::to_string).collect::<Vec<_>>().join(" or ");
        return format!(
            "jq's {shown} was given {arguments} argument(s) and takes {counts}. Its input comes through `|`, and `;` \
             separates arguments."
        );
    }
    if matches!(name, "reduce" | "foreach") {
        return format!("jq's {shown} is written `{name} .[] as $x (start; update)`.");
    }
    let code = without_strings(program);
    let similarity = |known: &str| strsim::normalized_damerau_levenshtein(&name.to_lowercase(), &known.to_lowercase());
    let nearest = signatures()
        .map(|(known, _)| (known, similarity(known)))
        .filter(|(_, similarity)| *similarity >= LEAST_SIMILARITY)
        .max_by(|left, right| left.1.total_cmp(&right.1))
        .map(|(known, _)| format!(" Did you mean `{known}`?"))
        .unwrap_or_default();
    let advice = match known_mistake(program).filter(|_| name == "jq" || code.contains(&format!("-{name}"))) {
        Some(advice) => format!(" {advice}"),
        None if arguments == 0 && !name.starts_with('@') => {
            format!("{nearest} A key starts with a dot, and a string has double quotes.")
        }
        None => nearest,
    };
    format!("jq has no function {shown}.{advice}")
}

fn error_text(error: &Value) -> String {
    match error {
        Value::String(text) => {
            let text = text.as_str();
            printable(text, text[..text.floor_char_boundary(ERROR_BYTES)].chars().count())
        }
        other => printable(&other.to_string(), ERROR_BYTES),
    }
}

/// `site` is the path that raised the error, if one did.
pub(super) fn runtime_error(program: &str, error: Error, site: Option<&PathSite>) -> String {
    let text = error_text(&error.into_val());
    let place = site.map(|site| format!(" at {}", excerpt(&site.to_string()))).unwrap_or_default();
    let dashed_key = text.contains("subtracted").then(|| dashed_key(&without_strings(program))).flatten();
    let usual = || MENDING.iter().find(|(part, _)| text.contains(part)).map(|(_, advice)| (*advice).to_owned());
    let advice = dashed_key.or_else(usual).map(|advice| format!(" {advice}")).unwrap_or_default();
    format!("The jq program failed{place}: {}.{advice}", text.trim_end_matches('.'))
}

/// The text of `error(…)` may be the tool's own data, so it stands in quotes.
pub(super) fn raised_error(value: &Value) -> String {
    format!("The jq program raised the error {}.", quoted(&error_text(value)))
}

pub(super) fn exceeded(limit: Limit) -> String {
    match limit {
        Limit::Steps => {
            "The jq program took too many steps. Make each loop end, and replace a loop inside a loop with \
                         `group_by` or a lookup in `INDEX(.id)`."
                .to_owned()
        }
        Limit::SearchTime => "The jq program's regexes took too long. Split the text into lines first, use `contains` \
                              for plain text, and avoid `.*` and long counts such as `{0,500}`."
            .to_owned(),
        Limit::Memory => "The jq program took too much memory. Make each loop end, and `select` or `limit` before you \
                          collect or repeat values."
            .to_owned(),
        Limit::Recursion => "The jq program recursed too deeply. Make the recursion end, or use `reduce`, `until` or \
                             `..` instead."
            .to_owned(),
        Limit::Nesting => {
            format!("The jq program nested a value more than {DEEPEST_VALUE} levels deep. Build a flat list instead.")
        }
    }
}

pub(super) fn too_much_output(most_bytes: usize) -> String {
    format!(
        "The jq program printed more than {most_bytes} bytes. Make each loop end, and ask for less: a count, a few \
         fields, or `limit(20; f)`."
    )
}
