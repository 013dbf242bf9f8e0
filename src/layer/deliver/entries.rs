//! Turns a result into the entries that its pages are cut from.

use std::sync::Arc;

use crate::{
    Config, Text, ToolCall, ToolResult, limits,
    offload::offload,
    store::{Entry, EntryId},
    view::{Advice, Requested, ResultSettings, Style, ends_in_structured, reads_file, split},
};

/// All of a result, and the view that pages are cut from, which may be the same.
pub(in crate::layer) struct Entries {
    /// It is absent if a later page's view has outlasted it.
    pub(in crate::layer) whole: Option<Arc<Entry>>,
    /// It is absent if the whole is not in the store.
    pub(in crate::layer) whole_id: Option<EntryId>,
    pub(in crate::layer) shown: Arc<Entry>,
}

/// What the first page should show.
pub(super) enum Opening {
    /// The concise form that the handler gave.
    Given(Text),
    /// An overview in this style if one is due, and else data.
    Overview(Style),
    /// The data, concise if that is due.
    Data,
}

impl Entries {
    /// The entries for the first page of `whole`, which is to be stored as `id`.
    pub(super) async fn open(
        whole: &Entry,
        id: Option<EntryId>,
        settings: &ResultSettings,
        opening: Opening,
        fits: bool,
    ) -> Self {
        let mut whole = whole.with_view(whole.view.clone());
        let settings = settings.clone();
        offload(whole.text_bytes() > limits::INLINE_BYTES, move || {
            let view = match opening {
                Opening::Given(brief) => Some(settings.given(&whole.view, &brief)),
                Opening::Overview(style) => settings.overview(&whole.view, &style),
                Opening::Data => None,
            };
            let view = view.or_else(|| settings.shortened(&whole.view, fits));
            let shown = view.map(|view| Arc::new(Entry { origin: id, ..whole.with_view(view) }));
            // Only the page that answers the call itself has an envelope.
            whole.is_enveloped &= shown.is_none();
            let whole = Arc::new(whole);
            Self { shown: shown.unwrap_or_else(|| whole.clone()), whole: Some(whole), whole_id: id }
        })
        .await
    }
}

/// All of `result`, ready to be stored and paged.
pub(in crate::layer) fn whole_entry(
    call: &ToolCall,
    config: &Config,
    result: &ToolResult,
    settings: &ResultSettings,
) -> Entry {
    let budget = &settings.budget;
    let mut parts = split(result, settings.is_verbatim() || reads_file(call));
    // Structured content that fits, and that is no copy of the texts that are cut, stays beside the first page.
    let keeps_structured = !result.is_error
        && ends_in_structured(&parts, result)
        && result.structured.iter().all(|json| budget.holds_structured(json))
        && !budget.holds_texts(result.texts_for_model());
    if keeps_structured {
        parts.pop();
    }
    let view = settings.whole(parts, Requested::of(call));
    settings.check_paths(&view);
    let hint = settings.plan.budgets.iter().find_map(|step| step.find(|tool| tool.hint.as_deref()));
    let hint = hint.or_else(|| config.find(call.name(), |tool| tool.hint.as_deref()));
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
        is_enveloped: result.structured.is_some() && !result.is_error && !keeps_structured,
        advice,
        limit: budget.limit,
        plan: Some(settings.plan.clone()),
    }
}
