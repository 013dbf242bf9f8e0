//! Writes a call that the layers have changed, and leaves the rest of it as the client spelled it.

use serde_json::Value;

use crate::{
    ToolCall,
    json::{Kind, Node, Object, quoted},
    mcp::message::Message,
};

/// Whether the layers made another call of the one that the client `asked` for.
pub(super) fn is_changed(asked: &ToolCall, sent: &ToolCall) -> bool {
    asked.name() != sent.name() || !same(asked.arguments(), sent.arguments())
}

/// The parameters that make the call `sent`, where those of `request` make the call `asked`.
pub(super) fn params<'a>(request: &'a Message, asked: &ToolCall, sent: &ToolCall) -> Object<'a> {
    let params = Object::of(request.get("params")).with("name", quoted(sent.name()));
    match request.param("arguments") {
        Some(spelled) => params.with("arguments", respelled(spelled, asked.arguments(), sent.arguments())),
        None if sent.arguments().is_null() => params,
        None => params.with("arguments", sent.arguments().to_string()),
    }
}

fn same(old: &Value, new: &Value) -> bool {
    std::ptr::eq(old, new) || old == new
}

/// `new` as JSON, in which all that it has in common with `old` is as the client `spelled` it.
fn respelled(spelled: Node<'_>, old: &Value, new: &Value) -> String {
    match (old, new) {
        _ if same(old, new) => spelled.raw().to_owned(),
        (Value::Object(old), Value::Object(new)) if spelled.kind() == Kind::Object => {
            let kept = spelled.members().filter_map(|(key, value)| {
                let name = key.as_str()?;
                Some(format!("{}:{}", key.raw(), respelled(value, old.get(&*name)?, new.get(&*name)?)))
            });
            let added = new.iter().filter(|(name, _)| !old.contains_key(*name));
            let members: Vec<_> = kept.chain(added.map(|(name, value)| format!("{}:{value}", quoted(name)))).collect();
            format!("{{{}}}", members.join(","))
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() && spelled.kind() == Kind::Array => {
            let items = spelled.values().zip(old).zip(new).map(|((item, old), new)| respelled(item, old, new));
            format!("[{}]", items.collect::<Vec<_>>().join(","))
        }
        _ => new.to_string(),
    }
}
