//! Drops from an input schema what changes neither its meaning nor what the model learns from it.

use std::collections::{HashMap, HashSet};

use super::{holds_schemas_by_name, rewritten};
use crate::{
    Tool,
    json::{Kind, Node},
};

/// Where a schema keeps its named parts, since 2019 and before.
const DEFINITIONS: [&str; 2] = ["$defs", "definitions"];

/// The keywords whose value is a schema, or a list of schemas.
const APPLICATORS: [&str; 13] = [
    "items",
    "prefixItems",
    "additionalItems",
    "contains",
    "additionalProperties",
    "propertyNames",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
];

/// The keywords that draft 7 and 2020-12 do not read alike.
const DIALECT_KEYWORDS: [&str; 13] = [
    "$ref",
    "$id",
    "$anchor",
    "$dynamicRef",
    "prefixItems",
    "additionalItems",
    "minContains",
    "maxContains",
    "dependencies",
    "dependentRequired",
    "dependentSchemas",
    "unevaluatedItems",
    "unevaluatedProperties",
];

/// The tool without these parts of its `inputSchema`:
///
/// - definitions that nothing refers to;
/// - a `title` that only repeats the name of its argument, definition or tool;
/// - `$schema`, where draft 7 and MCP's default dialect read the schema alike;
/// - `propertyNames` that only says that keys are strings.
pub(crate) fn pruned(tool: Tool) -> Tool {
    let Some(input) = tool.root().get("inputSchema").filter(|input| input.kind() == Kind::Object) else { return tool };
    // A schema that is too deep to be indexed may hold references that cannot be seen.
    if input.document().is_too_deep() {
        return tool;
    }
    let Some(used) = used_definitions(input) else { return tool };
    let members = input.members().filter_map(|(key, value)| {
        let kept = match key.unquoted() {
            "$schema" if is_same_in_both_dialects(input, value) => return None,
            section if DEFINITIONS.contains(&section) && value.kind() == Kind::Object => {
                let kept = value.members().filter(|(_, schema)| used.contains(&schema.slot()));
                let kept = kept.map(|(name, schema)| (name, without_repeats(schema, name.unquoted())));
                Some(object(kept)).filter(|kept| kept != "{}")?
            }
            _ => member_without_repeats(key, value, tool.name())?,
        };
        Some((key, kept))
    });
    let schema = object(members);
    // Nothing is ever added, so a schema of the same length has lost nothing, and keeps its spelling.
    if schema.len() == input.minified().len() { tool } else { tool.with("inputSchema", schema) }
}

fn object<'a>(members: impl Iterator<Item = (Node<'a>, String)>) -> String {
    let members: Vec<_> = members.map(|(key, value)| format!("{}:{value}", key.raw())).collect();
    format!("{{{}}}", members.join(","))
}

/// The slots of the definitions that the rest of the schema leads to, or `None` if a reference cannot be followed.
///
/// Any string that points at a definition counts, since a discriminator's `mapping` refers to them too.
fn used_definitions(root: Node<'_>) -> Option<HashSet<usize>> {
    let mut definitions = HashMap::<_, Vec<_>>::new();
    let mut unvisited = Vec::new();
    for (key, value) in root.members() {
        if !DEFINITIONS.contains(&key.unquoted()) {
            unvisited.push((Some(key), value));
            continue;
        }
        for (name, schema) in value.members() {
            let step = name.as_str()?.replace('~', "~0").replace('/', "~1");
            definitions.entry(format!("#/{}/{step}", key.unquoted())).or_default().push(schema);
        }
    }
    let mut used = HashSet::new();
    while let Some((key, value)) = unvisited.pop() {
        let Some(text) = value.as_str() else {
            unvisited.extend(value.entries().map(|entry| (entry.key, entry.value)));
            continue;
        };
        if !is_plain_reference(key.map_or("", Node::unquoted), &text) {
            return None;
        }
        // A pointer may go on into the definition, after its third slash.
        let end = text.match_indices('/').nth(2).map_or(text.len(), |(slash, _)| slash);
        for schema in definitions.remove(&text[..end]).unwrap_or_default() {
            used.insert(schema.slot());
            unvisited.push((None, schema));
        }
    }
    Some(used)
}

/// Whether this member is no reference at all, or a pointer into the same schema at something that pruning keeps.
fn is_plain_reference(keyword: &str, target: &str) -> bool {
    match keyword {
        "$ref" => {
            let last_step = target.rsplit('/').next().unwrap_or_default();
            let may_be_dropped = last_step == "propertyNames" || DEFINITIONS.contains(&last_step);
            (target == "#" || target.starts_with("#/")) && !target.contains('%') && !may_be_dropped
        }
        "$dynamicRef" | "$recursiveRef" => false,
        _ => true,
    }
}

fn is_same_in_both_dialects(root: Node<'_>, dialect: Node<'_>) -> bool {
    fn differs(node: Node<'_>) -> bool {
        let member_differs = |(key, value): (Node<'_>, Node<'_>)| {
            DIALECT_KEYWORDS.contains(&key.unquoted()) || key.is_text("items") && value.kind() == Kind::Array
        };
        node.kind() == Kind::Object && node.members().any(member_differs) || node.values().any(differs)
    }
    let address = dialect.as_str().unwrap_or_default();
    let is_known = ["://json-schema.org/draft-07/schema", "://json-schema.org/draft/2020-12/schema"]
        .iter()
        .any(|known| address.trim_end_matches('#').ends_with(known));
    is_known && !differs(root)
}

/// `name` is what the model already reads as the name of this schema.
fn without_repeats(schema: Node<'_>, name: &str) -> String {
    match schema.kind() {
        Kind::Object => {
            object(schema.members().filter_map(|(key, value)| Some((key, member_without_repeats(key, value, name)?))))
        }
        Kind::Array => rewritten(schema, |_, choice| without_repeats(choice, "")),
        _ => schema.minified(),
    }
}

fn member_without_repeats(key: Node<'_>, value: Node<'_>, name: &str) -> Option<String> {
    match key.unquoted() {
        "title" if value.as_str().is_some_and(|title| repeats(&title, name)) => None,
        "propertyNames" if value.minified() == r#"{"type":"string"}"# => None,
        keyword if APPLICATORS.contains(&keyword) => Some(without_repeats(value, "")),
        keyword if holds_schemas_by_name(keyword) && !value.is_blank() => {
            Some(rewritten(value, |name, schema| without_repeats(schema, name.map_or("", Node::unquoted))))
        }
        _ => Some(value.minified()),
    }
}

/// Pydantic makes the title `Repo Path` from `repo_path`, and `searchArguments` from the tool `search`.
fn repeats(title: &str, name: &str) -> bool {
    let plain = |text: &str| text.replace([' ', '_', '-'], "").to_lowercase();
    !name.is_empty() && plain(title).strip_prefix(&plain(name)).is_some_and(|rest| matches!(rest, "" | "arguments"))
}
