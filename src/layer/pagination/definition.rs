//! What the model is told about `read_result`.

use crate::{Catalog, Format, StoreConfig, Tool, json::quoted, view::Query};

const FORMAT_SCHEMA: &str =
    r#"{"type":"string","enum":["concise","detailed"],"description":"detailed gives every field"}"#;

pub(super) fn new(name: &str, store: &StoreConfig, catalog: &Catalog) -> Tool {
    let description = format!(
        "Queries or pages a stored tool result, without running the tool again. A query sees all of it, and costs far \
         less than paging. The cursor alone gives its page. Cursors expire after {} idle minutes.",
        store.idle.min(store.lifetime).as_secs().div_ceil(60)
    );
    let properties = format!(
        r#"{{"cursor":{{"type":"string","description":"From the result's notice"}},"{}":{FORMAT_SCHEMA},{}}}"#,
        Format::ARGUMENT,
        Query::ARGUMENTS
    );
    let definition = format!(
        r#"{{"name":{},"description":{},"inputSchema":{{"type":"object","properties":{properties},"required":["cursor"]}},"annotations":{{"readOnlyHint":true{}}}}}"#,
        quoted(name),
        quoted(&description),
        is_open_world(catalog).map_or(String::new(), |is_open| format!(r#","openWorldHint":{is_open}"#)),
    );
    Tool::from_json(definition).expect("the definition is valid")
}

/// The reader shows what the server's tools have fetched, so a client should trust it as little as any of them.
fn is_open_world(catalog: &Catalog) -> Option<bool> {
    let hints: Vec<_> = catalog.tools().iter().map(|tool| tool.hint("openWorldHint")).collect();
    if hints.contains(&Some(true)) {
        Some(true)
    } else {
        (!hints.is_empty() && !hints.contains(&None)).then_some(false)
    }
}
