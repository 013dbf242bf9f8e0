//! Answers a call of `read_result`.

use std::sync::Arc;

use serde_json::Value;

use crate::{
    Format, ToolResult,
    config::{Plan, Step},
    layer::{
        deliver::{Delivery, Entries},
        storage::Storage,
    },
    limits,
    offload::offload,
    store::{Cursor, Entry, EntryId},
    view::{Position, Query, ResultSettings, Size, TokenBudget},
};

/// Foreign, expired and unknown cursors all get this answer, which tells nothing about other callers. Where no cursor
/// survives its call, running the tool again would never end, so it says when to stop.
const UNKNOWN: &str = "This cursor is unknown or has expired. Check that you copied it exactly, or else call the \
                       original tool once more for a new one. If a new cursor fails too, results are not kept between \
                       calls here: stop using cursors, and narrow the original call with its own arguments.";
const MISSING: &str = "`cursor` is required. Copy it, as a string, from the notice at the end of the result to read.";
const DOWN: &str = "The stored result cannot be reached right now. Try the same cursor again shortly.";
const BAD_FORMAT: &str = r#"`response_format` must be "concise" or "detailed"."#;

/// A call of the reader, and the entry that its cursor leads to.
struct Read<'a> {
    delivery: &'a Delivery,
    storage: &'a Storage,
    cursor: Cursor,
    entry: Arc<Entry>,
    /// The budget of the entry, unless this call has a smaller one.
    limit: Size,
}

/// What a read asks for.
enum Target {
    /// The page that the cursor points to.
    SameView { is_exact: bool },
    /// The first page of another format, or of a query's answer.
    OtherView { format: Format, query: Option<Query> },
}

/// The page that the call asks for, or an error for the model. `outer` has the steps of the layers outside.
pub(super) async fn answer(delivery: &Delivery, storage: &Storage, outer: &Plan) -> Result<ToolResult, String> {
    let call = &delivery.call;
    let cursor = call.arguments().get("cursor").and_then(Value::as_str).filter(|cursor| !cursor.is_empty());
    let cursor: Cursor = cursor.ok_or(MISSING)?.parse().map_err(|()| UNKNOWN)?;
    let entry = storage.open(call, cursor.id).await.map_err(|_| DOWN)?.ok_or(UNKNOWN)?;
    let mut limit = entry.limit.min(TokenBudget::of_all(&outer.budgets).limit);
    limit.tokens = limit.tokens.min(call.max_tokens().unwrap_or(usize::MAX));
    let read = Read { delivery, storage, cursor, entry, limit };

    // A `FormatLayer` outside has taken the argument already.
    let asked = call.arguments().get(Format::ARGUMENT).map_or(Some(outer.asked), Format::from_argument);
    let query = Query::from_arguments(call.arguments()).map_err(|error| read.within_budget(&error))?;
    match read.target(asked.ok_or(BAD_FORMAT)?, query) {
        Target::SameView { is_exact } => Ok(read.same_view(is_exact).await),
        Target::OtherView { format, query } => read.other_view(format, query).await,
    }
}

impl Read<'_> {
    fn target(&self, asked: Format, query: Option<Query>) -> Target {
        let entry = &self.entry;
        let current = if self.cursor.is_exact { Format::Detailed } else { entry.asked };
        let is_same_format = [Format::Auto, current, entry.view.format()].contains(&asked);
        if is_same_format && (query.is_none() || query == entry.query) {
            return Target::SameView { is_exact: self.cursor.is_exact || asked == Format::Detailed };
        }
        // A new query keeps to exactness, but shows its matches in full unless it asks for less.
        let format = if asked == Format::Auto && current == Format::Detailed { current } else { asked };
        Target::OtherView { format, query: query.or_else(|| entry.query.clone()) }
    }

    /// The entry of the whole result. Reading it also keeps it from expiring while a view of it is in use.
    async fn whole(&self) -> Result<(EntryId, Arc<Entry>), &'static str> {
        let Some(id) = self.entry.origin else { return Ok((self.cursor.id, self.entry.clone())) };
        let whole = self.storage.get(self.delivery.call.caller(), id).await.map_err(|_| DOWN)?;
        Ok((id, whole.ok_or(UNKNOWN)?))
    }

    async fn same_view(&self, is_exact: bool) -> ToolResult {
        let (whole_id, whole) = self.whole().await.ok().unzip();
        let entries = Entries { whole, whole_id, shown: self.entry.clone() };
        let settings = self.settings(if is_exact { Format::Detailed } else { self.entry.asked });
        let cursor = Cursor { is_exact, ..self.cursor };
        self.delivery.later_page(&entries, &settings, cursor.position, Some(cursor)).await
    }

    async fn other_view(&self, format: Format, query: Option<Query>) -> Result<ToolResult, String> {
        let caller = self.delivery.call.caller();
        let (whole_id, whole) = self.whole().await?;
        let settings = self.settings(format);
        let view_id = whole_id.of_view(&format!("{format:?} {query:?}"));
        let (shown, shown_id) = if query.is_none() && format == Format::Detailed {
            (whole.clone(), Some(whole_id))
        } else if let Ok(Some(view)) = self.storage.get(caller, view_id).await {
            (view, Some(view_id))
        } else {
            let view = derive(whole_id, whole.clone(), settings.clone(), query).await;
            let view = view.map_err(|error| self.within_budget(&error))?;
            let stored = self.storage.put(caller, view_id, &view).await;
            (view, stored.ok().map(|()| view_id))
        };
        let position = Position::default();
        let cursor = shown_id.map(|id| Cursor { id, position, is_exact: format == Format::Detailed });
        let entries = Entries { whole: Some(whole), whole_id: Some(whole_id), shown };
        Ok(self.delivery.later_page(&entries, &settings, position, cursor).await)
    }

    /// The settings of the first page, with the format that is now `asked` for.
    fn settings(&self, asked: Format) -> ResultSettings {
        let entry = &self.entry;
        let own_plan = || Plan::whole(&Step { config: self.delivery.config.clone(), tool: entry.tool.clone() });
        let plan = Plan { asked, ..entry.plan.clone().unwrap_or_else(own_plan) };
        let settings = ResultSettings::new(entry.tool.clone(), plan, entry.is_error);
        ResultSettings { budget: settings.budget.with_limit(self.limit), ..settings }
    }

    /// Our own errors hold to the budget too.
    fn within_budget(&self, error: &str) -> String {
        let error = &error[..error.floor_char_boundary(self.limit.bytes)];
        self.delivery.config.active_tokenizer().truncate(error, self.limit.tokens).to_owned()
    }
}

/// Makes a new view of `origin`, the whole result.
async fn derive(
    id: EntryId,
    origin: Arc<Entry>,
    settings: ResultSettings,
    query: Option<Query>,
) -> Result<Arc<Entry>, String> {
    // A query can be slow on little text.
    let is_long = query.is_some() || origin.text_bytes() > limits::INLINE_BYTES;
    offload(is_long, move || {
        let whole = settings.whole(origin.view.parts.clone(), origin.view.requested.clone());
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
