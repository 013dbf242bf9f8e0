//! The `read_result` tool.

use std::sync::Arc;

use serde_json::Value;

use super::Library;
use crate::{
    Catalog, Config, Format, StoreConfig, Tool, ToolCall, ToolResult,
    config::Plan,
    json::quoted,
    layer::{deliver::Delivery, format},
    limits,
    offload::offload,
    store::{Cursor, Entry, EntryId},
    view::{Position, Query, ResultSettings, TokenBudget},
};

/// Foreign, expired and unknown cursors all get this answer, which tells nothing about other callers.
const UNKNOWN: &str = "This cursor is unknown or has expired. Copy it exactly from the latest notice, or call the \
                       original tool again for a fresh result.";
const MISSING: &str = "`cursor` is required. Copy it, as a string, from the notice at the end of the result to read.";
const DOWN: &str = "The stored result cannot be reached right now. Try the same cursor again shortly.";
const BAD_FORMAT: &str = r#"`response_format` must be "concise" or "detailed"."#;

/// APIs take names of up to 64 characters, and a number may be added.
const LONGEST_SUFFIX: usize = 40;

/// The configured name, or else the built-in one with `suffix`. It gains a number if the server has a tool of that name.
pub(super) fn name(config: &Config, catalog: Option<&Catalog>, suffix: Option<&str>) -> String {
    let suffix = suffix.filter(|_| !config.names_read_tool()).unwrap_or_default();
    let words = suffix.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut suffix: String = words.map(|word| format!("_{}", word.to_ascii_lowercase())).collect();
    suffix.truncate(LONGEST_SUFFIX);
    let wanted = [config.read_tool_name(), &suffix].concat();
    let mut names = [wanted.clone()].into_iter().chain((2..).map(|number| format!("{wanted}_{number}")));
    names.find(|name| catalog.is_none_or(|catalog| catalog.get(name).is_none())).unwrap_or_default()
}

pub(in crate::layer) fn shown_name(config: &Config, call: &ToolCall) -> String {
    [config.name_prefix(), &name(config, call.catalog(), call.reader_suffix())].concat()
}

pub(super) fn is_called(config: &Config, call: &ToolCall) -> bool {
    if !config.may_be_read_tool(call.name()) || call.tool().is_some() {
        return false;
    }
    // A call may come from a conversation whose suffix this process has not been told.
    let is_unlisted = call.catalog().is_some_and(|catalog| !catalog.is_empty());
    let has_suffix = call.name()[config.read_tool_name().len()..].starts_with('_') && !config.names_read_tool();
    is_unlisted && has_suffix
        || [None, call.reader_suffix()].into_iter().any(|suffix| call.name() == name(config, call.catalog(), suffix))
}

pub(super) fn definition(name: &str, store: &StoreConfig) -> Tool {
    let description = format!(
        "Queries or pages a stored tool result, without running the tool again. A query sees all of it, and costs far \
         less than paging. The cursor alone gives its page. Cursors expire after {} idle minutes.",
        store.idle.min(store.lifetime).as_secs().div_ceil(60)
    );
    let properties = format!(
        r#"{{"cursor":{{"type":"string","description":"From the result's notice"}},"{}":{},{}}}"#,
        Format::ARGUMENT,
        format::SCHEMA,
        Query::ARGUMENTS
    );
    let definition = format!(
        r#"{{"name":{},"description":{},"inputSchema":{{"type":"object","properties":{properties},"required":["cursor"]}},"annotations":{{"readOnlyHint":true,"openWorldHint":false}}}}"#,
        quoted(name),
        quoted(&description)
    );
    Tool::from_json(definition).expect("the definition is valid")
}

pub(super) async fn answer(delivery: &Delivery, library: &Library) -> ToolResult {
    read(delivery, library).await.unwrap_or_else(ToolResult::error)
}

async fn read(delivery: &Delivery, library: &Library) -> Result<ToolResult, String> {
    let (call, arguments) = (&delivery.call, delivery.call.arguments());
    let cursor = arguments.get("cursor").and_then(Value::as_str).filter(|cursor| !cursor.is_empty()).ok_or(MISSING)?;
    let cursor: Cursor = cursor.parse().map_err(|()| UNKNOWN)?;
    let entry = library.open(call, cursor.id).await.map_err(|_| DOWN)?.ok_or(UNKNOWN)?;
    let asked = arguments.get(Format::ARGUMENT).map_or(Some(Format::Auto), format::read_argument).ok_or(BAD_FORMAT)?;
    let query = Query::from_arguments(arguments).map_err(|error| within_budget(&error, delivery, &entry))?;
    // Reading a view also keeps the result behind it from expiring.
    let origin = match entry.origin {
        Some(id) => library.get(call.caller(), id).await.map(|origin| origin.map(|origin| (id, origin))),
        None => Ok(Some((cursor.id, entry.clone()))),
    };

    let current = if cursor.is_exact { Format::Detailed } else { entry.asked };
    let is_same_format = asked == Format::Auto || asked == current || asked == entry.view.format();
    if is_same_format && query.as_ref().is_none_or(|query| Some(query) == entry.query.as_ref()) {
        let cursor = Cursor { is_exact: cursor.is_exact || asked == Format::Detailed, ..cursor };
        return Ok(delivery.later_page(&entry, &settings(delivery, &entry, entry.asked, cursor), cursor, true).await);
    }

    let (origin_id, origin) = origin.map_err(|_| DOWN)?.ok_or(UNKNOWN)?;
    // A new query keeps to exactness, but shows its matches in full unless it asks for less.
    let asked = if asked == Format::Auto && current == Format::Detailed { current } else { asked };
    let query = query.or_else(|| entry.query.clone());
    let mut cursor = Cursor { id: origin_id, position: Position::default(), is_exact: asked == Format::Detailed };
    let settings = settings(delivery, &origin, asked, cursor);
    if query.is_none() && asked == Format::Detailed {
        return Ok(delivery.later_page(&origin, &settings, cursor, true).await);
    }
    cursor.id = origin_id.of_view(&serde_json::to_string(&(asked, &query)).unwrap_or_default());
    if let Ok(Some(view)) = library.get(call.caller(), cursor.id).await {
        return Ok(delivery.later_page(&view, &settings, cursor, true).await);
    }
    let view = derive((origin_id, origin), settings.clone(), query).await;
    let view = view.map_err(|error| within_budget(&error, delivery, &entry))?;
    let is_stored = library.put(call.caller(), cursor.id, &view).await.is_ok();
    Ok(delivery.later_page(&view, &settings, cursor, is_stored).await)
}

fn settings(delivery: &Delivery, entry: &Entry, asked: Format, cursor: Cursor) -> ResultSettings {
    let asked = if cursor.is_exact { Format::Detailed } else { asked };
    let plan = Plan { asked, ..entry.plan.clone().unwrap_or_else(|| Plan::whole(&delivery.config)) };
    let budget = TokenBudget { limit: entry.limit, ..TokenBudget::new(plan.budget.as_ref(), &entry.tool) };
    ResultSettings { tool: entry.tool.clone(), plan, budget, is_error: entry.is_error }
}

async fn derive(
    (id, origin): (EntryId, Arc<Entry>),
    settings: ResultSettings,
    query: Option<Query>,
) -> Result<Arc<Entry>, String> {
    // A query can be slow on little text.
    let is_long = origin.text_bytes() > if query.is_some() { limits::INLINE_QUERY_BYTES } else { limits::INLINE_BYTES };
    offload(is_long, move || {
        let whole = settings.whole(origin.view.parts.clone());
        let view = match &query {
            Some(query) => settings.queried(&whole, query)?,
            None => settings.shortened(&whole, false).unwrap_or(whole),
        };
        Ok(Arc::new(Entry {
            origin: Some(id),
            asked: settings.plan.asked,
            query,
            is_enveloped: false,
            ..origin.with_view(view)
        }))
    })
    .await
}

/// Our own errors hold to the budget too.
fn within_budget(error: &str, delivery: &Delivery, entry: &Entry) -> String {
    let error = &error[..error.floor_char_boundary(entry.limit.bytes)];
    delivery.config.active_tokenizer().truncate(error, entry.limit.tokens).to_owned()
}
