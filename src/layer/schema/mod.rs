//! Changes to a tool's schemas.

mod prune;

pub(crate) use self::prune::pruned;
use crate::{
    Tool,
    json::{Document, Kind, Node, Object, quoted},
    view::envelope,
};

/// The tool with one more optional argument, unless its schema might then refuse that argument.
pub(super) fn with_argument(tool: &Tool, name: &str, schema: &str) -> Option<Tool> {
    let input = tool.root().get("inputSchema").filter(|input| input.kind() == Kind::Object)?;
    let constraints = ["$ref", "allOf", "anyOf", "oneOf", "maxProperties", "propertyNames", "patternProperties"];
    let is_closed =
        |part: Node<'_>| ["Properties\"", "$ref", "propertyNames"].iter().any(|word| part.raw().contains(word));
    let may_refuse =
        |keyword: &&str| input.get(keyword).is_some_and(|part| part.kind() != Kind::Array || is_closed(part));
    let properties = Object::of(input.get("properties")).with(name, schema);
    (!constraints.iter().any(may_refuse))
        .then(|| tool.with("inputSchema", Object::of(input).with("properties", properties)))
}

/// Whether the tool takes an argument of that name, directly or through a part of its schema.
pub(super) fn has_argument(tool: &Tool, name: &str) -> bool {
    let Some(input) = tool.root().get("inputSchema").filter(|input| input.raw().contains(name)) else { return false };
    let is_composed = ["$ref", "allOf", "anyOf", "oneOf"].iter().any(|keyword| input.get(keyword).is_some());
    tool.arguments().any(|(key, _)| key.is_text(name)) || is_composed && input.raw().contains(&quoted(name))
}

/// Widens a declared `outputSchema` to "the original, or a page's envelope".
pub(super) fn with_envelope(tool: Tool) -> Tool {
    let Some(original) = tool.root().get("outputSchema").filter(|schema| schema.kind() == Kind::Object) else {
        return tool;
    };
    if original.get("anyOf").and_then(|choices| choices.values().last()).is_some_and(is_envelope) {
        return tool;
    }
    let id = original.get("$id").and_then(Node::as_str).unwrap_or_default();
    let mut moved = Object::of(original).without("$schema").without("$id");
    for (key, value) in original.members().filter(|(key, _)| !matches!(key.unquoted(), "$schema" | "$id")) {
        moved = moved.with(&key.as_str().unwrap_or_default(), rebased_member(key, value, id.trim_end_matches('#')));
    }
    let mut root = Object::default();
    for keyword in ["$schema", "$id"] {
        root = original.get(keyword).into_iter().fold(root, |root, value| root.with(keyword, value.raw()));
    }
    // Only since 2026 may structured content be something else.
    if original.get("type").is_none_or(|kind| kind.is_text("object")) {
        root = root.with("type", r#""object""#);
    }
    tool.with("outputSchema", root.with("anyOf", format!("[{moved},{}]", envelope::SCHEMA)))
}

fn is_envelope(schema: Node<'_>) -> bool {
    Document::parse(envelope::SCHEMA).is_some_and(|ours| ours.root().same_value(schema))
}

/// One keyword's value, with pointers from the old root made to start at the first choice.
fn rebased_member(key: Node<'_>, value: Node<'_>, id: &str) -> String {
    match (key.unquoted(), value.as_str()) {
        ("$ref" | "$dynamicRef", Some(target)) => {
            let (base, pointer) = target.split_once('#').unwrap_or((&target, ""));
            let is_ours = (base.is_empty() || base == id) && (pointer.is_empty() || pointer.starts_with('/'));
            if is_ours { quoted(&format!("#/anyOf/0{pointer}")) } else { value.minified() }
        }
        ("const" | "enum" | "default" | "examples", _) => value.minified(),
        (keyword, None) if holds_schemas_by_name(keyword) => rewritten(value, |_, schema| rebased(schema, id)),
        _ => rebased(value, id),
    }
}

/// Whether the keys inside this keyword are names that the author chose, and not keywords themselves.
fn holds_schemas_by_name(keyword: &str) -> bool {
    ["properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"].contains(&keyword)
}

fn rebased(schema: Node<'_>, id: &str) -> String {
    // Pointers inside a schema with an address of its own start there.
    if schema.get("$id").and_then(Node::as_str).is_some_and(|own| !own.starts_with('#')) {
        return schema.minified();
    }
    rewritten(schema, |key, value| key.map_or_else(|| rebased(value, id), |key| rebased_member(key, value, id)))
}

/// An array or object with each value replaced by `child`, which gets the key too.
fn rewritten(node: Node<'_>, child: impl Fn(Option<Node<'_>>, Node<'_>) -> String) -> String {
    let Some((open, close)) = node.brackets().filter(|_| !node.is_blank()) else { return node.raw().to_owned() };
    let entries = node.entries().map(|entry| {
        let label = entry.key.map_or(String::new(), |key| format!("{}:", key.raw()));
        label + &child(entry.key, entry.value)
    });
    format!("{open}{}{close}", entries.collect::<Vec<_>>().join(","))
}
