//! Renders a plan: makes the view, cuts a page, looks up its names, stores the rest and writes the notice.

mod assemble;
mod names;

use std::{mem, sync::Arc};

use futures_util::{FutureExt, future::BoxFuture};
use parking_lot::Mutex;
use tower::ServiceExt;

use self::assemble::Leaf;
use super::{
    ToolService,
    pagination::{Library, issue_aliases, issue_markers, reader_name},
};
use crate::{
    Config, Format, ToolCall, ToolResult, limits,
    offload::offload,
    store::{Cursor, Entry, EntryId},
    view::{Advice, Cursors, Legend, PageData, Position, ResultSettings, Style, names_json_file, split},
};

/// Calls the server's tools. Its errors are of no use to a lookup.
type Tools = Box<dyn Fn(ToolCall) -> BoxFuture<'static, Option<ToolResult>> + Send + Sync>;

/// The answering of one call.
pub(super) struct Delivery {
    pub(super) call: ToolCall,
    /// That of the layer which renders.
    pub(super) config: Config,
    tools: Tools,
    library: Option<Library>,
}

impl Delivery {
    pub(super) fn new<S: ToolService>(call: ToolCall, config: Config, service: S, library: Option<Library>) -> Self {
        // The lock only makes up for a service that is not `Sync`.
        let service = Mutex::new(service);
        let tools = move |call| {
            let service = service.lock().clone();
            service.oneshot(call).map(Result::ok).boxed()
        };
        Self { call, config, tools: Box::new(tools), library }
    }

    /// Takes the plan out of `result`. Unless that can go as it is, returns its settings and whether it fits.
    pub(super) fn is_needed(call: &ToolCall, result: &mut ToolResult) -> Option<(ResultSettings, bool)> {
        let settings = ResultSettings::new(call.shared_name(), mem::take(&mut result.plan), result.is_error);
        let fits = settings.budget.holds(result);
        (result.page().is_none() && (!fits || settings.has_work())).then_some((settings, fits))
    }

    pub(super) async fn first_page(self, result: ToolResult, settings: ResultSettings, fits: bool) -> ToolResult {
        let bytes: usize = result.texts().chain(result.structured.as_deref()).map(str::len).sum();
        let (call, config) = (self.call.clone(), self.config.clone());
        let is_long = bytes > limits::INLINE_BYTES;
        let (whole, result, settings) =
            offload(is_long, move || (whole_entry(&call, &config, &result, &settings), result, settings)).await;
        // Each poll of a finished task names the same place, and so gets the same cursor.
        let id = self.call.extensions().get().copied().or_else(EntryId::random);
        let whole = Arc::new(whole);
        let mut id = id.filter(|_| self.storing_library(&whole).is_some());
        if let Some(whole_id) = id.filter(|_| !fits)
            && let Some(overview) = self.overview(&whole, whole_id, &settings, is_long).await
        {
            match self.overview_page(&whole, whole_id, &overview, &settings, &result).await {
                Some(page) => return result.replaced_by(page),
                // An overview is of no use without a cursor, so the model gets data at once.
                None => id = None,
            }
        }
        let (short, settings) = {
            let whole = whole.clone();
            offload(is_long, move || (settings.shortened(&whole.view, fits), settings)).await
        };
        let short = short.map(|view| Arc::new(Entry { origin: id, ..whole.with_view(view) }));
        let whole = Arc::new(Entry {
            is_enveloped: whole.is_enveloped && short.is_none(),
            ..whole.with_view(whole.view.clone())
        });
        let entry = short.as_ref().unwrap_or(&whole);

        let (page_data, names_failed) = self.page_data(entry, &settings, Position::default()).await;
        let is_changed = short.is_some() || page_data.is_dressed() || names_failed;
        // Minifying a result that fits is worth it only if it was asked for, and then never at the price of a notice.
        let may_minify =
            settings.wants_concise() && entry.view.has_spacing() && page_data.next.is_none() && !entry.is_enveloped;
        if fits && !is_changed && !may_minify {
            return result;
        }
        let needs_notice = short.is_some() || page_data.next.is_some() || names_failed || result.structured.is_some();
        let mut cursor = None;
        if needs_notice && let Some(id) = id {
            let stored = self.store(id, &whole, short.as_ref()).await;
            cursor = stored.map(|id| Cursor {
                id,
                position: Position::default(),
                is_exact: settings.plan.asked == Format::Detailed,
            });
        }
        let leaf = self.leaf(entry, &settings, page_data, cursor, names_failed).await;
        let page = if needs_notice { leaf.into_page(Some(&result)) } else { leaf.into_plain(&result) };
        result.replaced_by(page)
    }

    async fn overview(
        &self,
        whole: &Arc<Entry>,
        id: EntryId,
        settings: &ResultSettings,
        is_long: bool,
    ) -> Option<Arc<Entry>> {
        let style = self.style(settings, whole.is_enveloped);
        let whole = whole.clone();
        let settings = settings.clone();
        let as_entry = move || {
            let view = settings.overview(&whole.view, &style)?;
            Some(Arc::new(Entry { origin: Some(id), ..whole.with_view(view) }))
        };
        offload(is_long, as_entry).await
    }

    /// `None` if the result could not be stored.
    async fn overview_page(
        &self,
        whole: &Entry,
        id: EntryId,
        overview: &Arc<Entry>,
        settings: &ResultSettings,
        original: &ToolResult,
    ) -> Option<ToolResult> {
        let whole = Arc::new(Entry { is_enveloped: false, ..whole.with_view(whole.view.clone()) });
        let id = self.store(id, &whole, Some(overview)).await?;
        let cursor = Cursor { id, position: Position::default(), is_exact: false };
        let (page_data, _) = self.page_data(overview, settings, cursor.position).await;
        Some(self.leaf(overview, settings, page_data, Some(cursor), false).await.into_page(Some(original)))
    }

    fn storing_library(&self, whole: &Entry) -> Option<&Library> {
        self.library.as_ref().filter(|_| self.config.find(&whole.tool, |tool| tool.store) != Some(false))
    }

    fn style(&self, settings: &ResultSettings, enveloped: bool) -> Style {
        let budget = settings.budget.clone();
        Style { budget, rendering: settings.rendering(), legend: None, enveloped, respelled: self.call.is_respelled }
    }

    /// The page at `cursor`, which is offered again only if the entry `is_stored`.
    pub(super) async fn later_page(
        &self,
        entry: &Arc<Entry>,
        settings: &ResultSettings,
        cursor: Cursor,
        is_stored: bool,
    ) -> ToolResult {
        let (page_data, names_failed) = self.page_data(entry, settings, cursor.position).await;
        self.leaf(entry, settings, page_data, is_stored.then_some(cursor), names_failed).await.into_page(None)
    }

    /// The id of the entry that the page is cut from, if that and the whole result were stored.
    async fn store(&self, id: EntryId, whole: &Arc<Entry>, short: Option<&Arc<Entry>>) -> Option<EntryId> {
        let library = self.storing_library(whole)?;
        library.put(self.call.caller(), id, whole).await.ok()?;
        let Some(short) = short else { return Some(id) };
        let id = id.of_view("first");
        library.put(self.call.caller(), id, short).await.ok().map(|()| id)
    }

    /// The data of the page at `from`, and whether a lookup of its names failed.
    async fn page_data(&self, entry: &Arc<Entry>, settings: &ResultSettings, from: Position) -> (PageData, bool) {
        let style = self.style(settings, entry.is_enveloped && from == Position::default());
        let is_long = entry.text_bytes().min(settings.budget.limit.bytes) > limits::INLINE_BYTES;
        let (parts, plain) = (entry.clone(), style.clone());
        let page_data = offload(is_long, move || PageData::new(&parts.view.parts, from, &plain)).await;

        let library = self.library.as_ref().filter(|_| settings.shortens_ids());
        let kinds = settings.names().map(|names| (names.clone(), Default::default())).collect();
        let mut legend = Legend { kinds, aliases: library.map(|_| Default::default()) };
        if legend.kinds.is_empty() && library.is_none() {
            return (page_data, false);
        }
        let wanted = page_data.wanted(&entry.view.parts, &legend);
        let names_failed = self.look_up(&mut legend, wanted.ids, &entry.view.carried).await;
        if let Some(library) = library {
            legend.aliases = Some(issue_aliases(library, self.call.caller(), wanted.uuids).await);
        }
        let (entry, style) = (entry.clone(), Style { legend: Some(Arc::new(legend)), ..style });
        (offload(is_long, move || page_data.named(&entry.view.parts, &style)).await, names_failed)
    }

    async fn leaf<'a>(
        &'a self,
        entry: &'a Entry,
        settings: &'a ResultSettings,
        page_data: PageData,
        cursor: Option<Cursor>,
        names_failed: bool,
    ) -> Leaf<'a> {
        if let Some(library) = &self.library {
            issue_markers(library, self.call.caller(), entry.origin, page_data.markers().collect()).await;
        }
        // After an overview comes the first page of the result itself.
        let next = |cursor: Cursor| match entry.origin.filter(|_| entry.view.overview.is_some()) {
            Some(id) => Some(Cursor { id, ..cursor }),
            None => page_data.next.map(|position| Cursor { position, ..cursor }),
        };
        let cursors = cursor.map(|cursor| Cursors {
            reader: reader_name(&self.config, &self.call),
            cursor: cursor.to_string(),
            next_cursor: next(cursor).map(|next| next.to_string()),
        });
        let wording = settings.plan.budget.as_ref().unwrap_or(&self.config).phrases();
        Leaf { entry, budget: &settings.budget, wording, page_data, cursors, names_failed }
    }
}

pub(super) fn whole_entry(call: &ToolCall, config: &Config, result: &ToolResult, settings: &ResultSettings) -> Entry {
    let view = settings.whole(split(result, settings.is_verbatim() || names_json_file(call.arguments())));
    let hint = settings.plan.budget.as_ref().unwrap_or(config).find(call.name(), |tool| tool.hint.as_deref());
    let name = config.shown_name(call.name()).unwrap_or_default();
    // Asking for less, or for more, is no answer to an error.
    let advice = if result.is_error {
        Advice::default()
    } else {
        Advice::new(&name, call.tool().as_ref(), call.arguments(), hint, &view.parts)
    };
    Entry {
        tool: settings.tool.clone(),
        origin: None,
        asked: settings.plan.asked,
        query: None,
        view,
        is_error: result.is_error,
        is_enveloped: result.structured.is_some() && !result.is_error,
        advice,
        limit: settings.budget.limit,
        plan: Some(settings.plan.clone()),
    }
}
