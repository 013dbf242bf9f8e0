//! Carries out a plan: makes the view, cuts a page, looks up its names, stores the rest and writes the notice.

mod assemble;
mod entries;
mod names;

use std::sync::Arc;

use futures_util::future::BoxFuture;

pub(super) use self::entries::{Entries, whole_entry};
use self::{
    assemble::{NameStatus, Paged, PendingPage},
    entries::Opening,
};
use super::{guard, reader_name, short_ids, storage::Storage};
use crate::{
    Config, Format, ToolCall, ToolResult,
    config::Plan,
    limits,
    offload::offload,
    store::{Cursor, Entry, EntryId},
    view::{Cursors, Legend, PageData, Position, ResultSettings, Style, envelope::Spelling},
};

/// Calls the server's tools. Its errors are of no use to a lookup.
pub(super) type Lookups = Arc<dyn Fn(ToolCall) -> BoxFuture<'static, Option<ToolResult>> + Send + Sync>;

/// The answering of one call.
pub(super) struct Delivery {
    pub(super) call: ToolCall,
    /// That of the layer which carries out the plan.
    pub(super) config: Config,
    pub(super) lookups: Option<Lookups>,
    pub(super) storage: Option<Storage>,
}

/// What a result becomes.
#[derive(Clone, Copy)]
enum Outcome {
    Unchanged,
    /// It gains names or loses white space, and is still whole.
    Restyled,
    /// It becomes a first page, with a notice.
    Page,
}

impl Delivery {
    /// What the model gets for `result`.
    pub(super) async fn first_page(self, result: ToolResult, plan: Plan) -> ToolResult {
        if self.call.is_for_program() && plan.asked != Format::Concise {
            return result;
        }
        // A layer further in has made a page of it already.
        let plan = if result.page().is_some() { plan.only_budgets() } else { plan };
        let settings = ResultSettings::new(self.call.shared_name(), plan, result.is_error);
        let fits = settings.budget.holds(&result);
        let given = result.concise().filter(|_| settings.takes_given_form()).cloned();
        if fits && !settings.has_work() && given.is_none() {
            return result;
        }

        let whole = {
            let call = self.call.clone();
            let config = self.config.clone();
            let result = result.clone();
            let settings = settings.clone();
            offload(result.text_bytes() > limits::INLINE_BYTES, move || whole_entry(&call, &config, &result, &settings))
                .await
        };
        // Each poll of a finished task names the same place, and so gets the same cursor.
        let id = self.call.extensions().get().copied().or_else(EntryId::random);
        let mut id = id.filter(|_| self.storage_of_result().is_some());
        let opening = match given {
            Some(brief) => Opening::Given(brief),
            None if !fits && id.is_some() => Opening::Overview(self.style(&settings, whole.is_enveloped)),
            None => Opening::Data,
        };
        let mut entries = Entries::open(&whole, id, &settings, opening, fits).await;
        let mut shown_id = None;
        if entries.shown.view.overview.is_some() {
            shown_id = self.store(&entries).await;
            // An overview is of no use without a cursor, so the model gets data at once.
            if shown_id.is_none() {
                id = None;
                entries = Entries::open(&whole, id, &settings, Opening::Data, fits).await;
            }
        }

        let paged = self.cut(&entries.shown, &settings, Position::default()).await;
        let page = match outcome(&entries.shown, &settings, &paged, fits) {
            Outcome::Unchanged => return result,
            Outcome::Restyled => {
                self.remember(paged.legend.as_deref().into_iter().flat_map(guard::name_notes).collect()).await;
                paged.without_notice(&entries.shown, &result)
            }
            Outcome::Page => {
                if shown_id.is_none() {
                    shown_id = self.store(&entries).await;
                }
                entries.whole_id = shown_id.and(id);
                let is_exact = settings.plan.asked == Format::Detailed;
                let cursor = shown_id.map(|id| Cursor { id, position: Position::default(), is_exact });
                self.pending_page(&entries, &settings, paged, cursor).await.finish(Some(&result))
            }
        };
        result.replaced_by(page)
    }

    /// The page at `position`. Its `cursor` is absent if the view could not be stored.
    pub(super) async fn later_page(
        &self,
        entries: &Entries,
        settings: &ResultSettings,
        position: Position,
        cursor: Option<Cursor>,
    ) -> ToolResult {
        let paged = self.cut(&entries.shown, settings, position).await;
        self.pending_page(entries, settings, paged, cursor).await.finish(None)
    }

    /// The storage, unless the tool's configuration keeps its results out of it.
    fn storage_of_result(&self) -> Option<&Storage> {
        self.storage.as_ref().filter(|_| self.config.find(self.call.name(), |tool| tool.store) != Some(false))
    }

    /// The id of the entry that is shown, if both it and the whole result were stored.
    async fn store(&self, entries: &Entries) -> Option<EntryId> {
        let storage = self.storage.as_ref()?;
        let (id, whole) = entries.whole_id.zip(entries.whole.as_ref())?;
        storage.put(self.call.caller(), id, whole).await.ok()?;
        if Arc::ptr_eq(whole, &entries.shown) {
            return Some(id);
        }
        let id = id.of_view("first");
        storage.put(self.call.caller(), id, &entries.shown).await.ok().map(|()| id)
    }

    fn style(&self, settings: &ResultSettings, is_enveloped: bool) -> Style {
        let envelope = is_enveloped.then(|| self.spelling());
        Style { budget: settings.budget.clone(), rendering: settings.rendering(), legend: None, envelope }
    }

    fn spelling(&self) -> Spelling {
        if self.call.is_respelled { Spelling::ThroughValue } else { Spelling::Verbatim }
    }

    /// The data of the page at `from`, with its names and short ids.
    async fn cut(&self, entry: &Arc<Entry>, settings: &ResultSettings, from: Position) -> Paged {
        let style = self.style(settings, entry.is_enveloped && from == Position::default());
        let is_long = entry.text_bytes().min(settings.budget.limit.bytes) > limits::INLINE_BYTES;
        let data = {
            let entry = entry.clone();
            let style = style.clone();
            offload(is_long, move || PageData::new(&entry.view.parts, from, &style)).await
        };

        let aliases_in = self.storage.as_ref().filter(|_| settings.shortens_ids());
        let kinds = settings.names().map(|names| (names.clone(), Default::default())).collect();
        let mut legend = Legend { kinds, aliases: aliases_in.map(|_| Default::default()) };
        if legend.kinds.is_empty() && aliases_in.is_none() {
            return Paged { data, legend: None, names: NameStatus::Complete };
        }
        let wanted = data.wanted(&entry.view.parts, &legend);
        let names = self.look_up(&mut legend, wanted.ids, &entry.view.carried).await;
        if let Some(storage) = aliases_in {
            legend.aliases = Some(short_ids::issue(storage, self.call.caller(), wanted.uuids).await);
        }
        let legend = Some(Arc::new(legend));
        let style = Style { legend: legend.clone(), ..style };
        let entry = entry.clone();
        Paged { data: offload(is_long, move || data.named(&entry.view.parts, &style)).await, legend, names }
    }

    /// Tells the guard what the page shows, and gives the page its cursors.
    async fn pending_page<'a>(
        &'a self,
        entries: &'a Entries,
        settings: &'a ResultSettings,
        paged: Paged,
        cursor: Option<Cursor>,
    ) -> PendingPage<'a> {
        self.inform_guard(entries, &paged).await;
        // After an overview comes the first page of the result itself.
        let next = |cursor: Cursor| match entries.shown.view.overview {
            Some(_) => entries.shown.origin.map(|id| Cursor { id, ..cursor }),
            None => paged.data.next.map(|position| Cursor { position, ..cursor }),
        };
        let cursors = cursor.map(|cursor| Cursors {
            reader: reader_name::shown(&self.config, &self.call),
            cursor: cursor.to_string(),
            next_cursor: next(cursor).map(|next| next.to_string()),
        });
        let wording = settings.plan.budgets.first().map_or(&self.config, |step| &step.config).phrases();
        PendingPage {
            entry: &entries.shown,
            budget: &settings.budget,
            wording,
            spelling: self.spelling(),
            paged,
            cursors,
        }
    }

    async fn inform_guard(&self, Entries { whole, whole_id, shown }: &Entries, paged: &Paged) {
        let Some(storage) = self.storage.as_ref().filter(|_| !shown.is_error && shown.view.overview.is_none()) else {
            return;
        };
        // The answer to a query is a whole of its own.
        let originals = whole.as_ref().filter(|_| shown.query.is_none()).map_or(&[][..], |whole| &whole.view.parts);
        let pages = paged.data.fingerprints(&shown.view.parts, originals);
        let mut notes = Vec::from_iter(guard::page_note(storage, &self.call, pages, *whole_id).await);
        notes.extend(whole_id.iter().flat_map(|id| guard::marker_notes(*id, paged.data.markers())));
        notes.extend(paged.legend.as_deref().into_iter().flat_map(guard::name_notes));
        self.remember(notes).await;
    }

    /// A failure is logged, and must not cost the page.
    async fn remember(&self, notes: Vec<(String, String)>) {
        if let Some(storage) = self.storage_of_result() {
            drop(storage.remember(self.call.caller(), notes).await);
        }
    }
}

fn outcome(shown: &Entry, settings: &ResultSettings, paged: &Paged, fits: bool) -> Outcome {
    let leaves_out = shown.view.format() != Format::Detailed || paged.names == NameStatus::Failed;
    let is_one_plain_page = paged.data.next.is_none() && !shown.is_enveloped;
    if fits && !leaves_out && !paged.data.is_restyled() {
        // Minifying a result that fits is worth it only if it was asked for, and never at the price of a notice.
        let minifies = settings.wants_concise() && shown.view.has_spacing() && is_one_plain_page;
        if minifies { Outcome::Restyled } else { Outcome::Unchanged }
    } else if is_one_plain_page && !leaves_out {
        Outcome::Restyled
    } else {
        Outcome::Page
    }
}
