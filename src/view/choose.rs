//! Decides which view a result gets, and makes it.

use std::{collections::HashMap, sync::Arc};

use super::{
    Draft, Omitted, Outline, Part, Query, Requested, Slot, Style, TokenBudget, View, concise::concise_view,
    digest::digest, fold::fold, ids::mark_ids, notice, overview::overview, rules::Rules,
};
use crate::{
    Format, JsonPath, Names, Rendering, Text, ToolConfig,
    config::{NameSource, Plan, Step},
};

/// A view that is smaller than its original by a quarter of its length and these bytes more is sure to cost less.
const SURE_SAVING_DIVISOR: usize = 4;
const SURE_SAVING_BYTES: usize = 4_000;

/// A view that saves less than a fiftieth of its length is not worth leaving anything out for.
const LEAST_SAVING_DIVISOR: usize = 50;

/// When a shortened view is used.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Always,
    /// Only if it saves more than its notice costs.
    IfItPays,
}

/// The settings that hold for one result of one tool.
#[derive(Clone, Debug)]
pub(crate) struct ResultSettings {
    pub(crate) tool: Arc<str>,
    pub(crate) plan: Plan,
    pub(crate) budget: TokenBudget,
    pub(crate) is_error: bool,
}

impl ResultSettings {
    pub(crate) fn new(tool: Arc<str>, plan: Plan, is_error: bool) -> Self {
        Self { budget: TokenBudget::of_all(&plan.budgets), tool, plan, is_error }
    }

    fn format_setting<'a, T>(&'a self, key: impl Fn(&'a ToolConfig) -> Option<T>) -> Option<T> {
        self.plan.format.as_ref()?.find(key)
    }

    fn format(&self) -> Format {
        match self.plan.asked {
            Format::Auto => self.format_setting(|tool| tool.format).unwrap_or_default(),
            asked => asked,
        }
    }

    fn rules(&self) -> Rules<'_> {
        let keep = self.format_setting(|tool| tool.concise.keep.as_deref()).unwrap_or_default();
        let hide = self.format_setting(|tool| tool.concise.hide.as_deref()).unwrap_or_default();
        Rules { keep, hide }
    }

    pub(crate) fn is_verbatim(&self) -> bool {
        self.plan.format.iter().chain(&self.plan.budgets).any(|step| step.find(ToolConfig::is_verbatim) == Some(true))
    }

    pub(crate) fn rendering(&self) -> Rendering {
        self.format_setting(|tool| tool.rendering).filter(|_| !self.is_error).unwrap_or_default()
    }

    /// An error, and a view that must be exact, gain neither names nor aliases.
    fn enrichment(&self) -> Option<&Step> {
        self.plan.enrich.as_ref().filter(|_| self.plan.asked != Format::Detailed && !self.is_error)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &Names> {
        self.enrichment().into_iter().flat_map(|step| step.config.names_for(&step.tool)).map(|(_, names)| names)
    }

    pub(crate) fn shortens_ids(&self) -> bool {
        self.enrichment().is_some_and(|step| step.find(|tool| tool.short_ids) == Some(true))
    }

    /// Whether a result is to be minified even if it fits and nothing can be left out.
    pub(crate) fn wants_concise(&self) -> bool {
        self.format() == Format::Concise && !self.is_error
    }

    /// Whether anything but its size could make a result change.
    pub(crate) fn has_work(&self) -> bool {
        if self.is_error {
            return self.plan.errors.is_some() && self.format() != Format::Detailed;
        }
        let has_rules = self.format() == Format::Auto && !self.rules().is_empty();
        has_rules
            || self.wants_concise()
            || self.rendering() != Rendering::Json
            || self.names().next().is_some()
            || self.shortens_ids()
    }

    /// All of the original, with its ids marked and ready to be paged.
    pub(crate) fn whole(&self, mut parts: Vec<Part>, requested: Requested) -> View {
        let mut carried: Vec<HashMap<_, _>> = self.names().map(|_| Default::default()).collect();
        for part in parts.iter_mut().filter(|part| !part.is_file) {
            let Some(root) = part.document.as_deref().map(|document| document.root()) else { continue };
            for (names, carried) in self.names().zip(&mut carried) {
                if let NameSource::Carried(records) = &names.source {
                    carried.extend(records.read(root));
                }
            }
            part.marks = mark_ids(root, self.names()).into();
        }
        parts.iter_mut().for_each(|part| part.lay_out(&self.budget));
        View { parts, carried: Arc::new(carried), requested, ..View::default() }
    }

    /// Lets the configuration know which of its paths match in the original.
    pub(crate) fn check_paths(&self, whole: &View) {
        let roots = whole.parts.iter().filter_map(|part| Some(part.document.as_ref()?.root()));
        if self.is_error || roots.clone().next().is_none() {
            return;
        }
        let check = |step: &Step, path: &JsonPath| {
            let matches = || roots.clone().any(|root| path.find(root).into_iter().next().is_some());
            step.config.note_path(&step.tool, path, matches);
        };
        if let Some(step) = &self.plan.format {
            self.rules().keep.iter().chain(self.rules().hide).for_each(|path| check(step, path));
        }
        if let Some(step) = self.enrichment() {
            self.names().flat_map(|names| names.at.iter().chain(&names.keys_at)).for_each(|path| check(step, path));
        }
    }

    /// Whether a concise form that the handler gives would be shown.
    pub(crate) fn takes_given_form(&self) -> bool {
        self.plan.format.is_some() && self.format() != Format::Detailed
    }

    /// The view of the concise form that the handler gave.
    pub(crate) fn given(&self, whole: &View, brief: &Text) -> View {
        let view = self.whole(vec![Part::detect(brief.clone(), Slot::PLAIN)], whole.requested.clone());
        View { omitted: Some(Omitted::given()), carried: whole.carried.clone(), ..view }
    }

    /// The overview of `whole`, which does not fit, if the format calls for one. `style` is that of its first page.
    pub(crate) fn overview(&self, whole: &View, style: &Style) -> Option<View> {
        let is_due = self.format() == Format::Auto && !self.is_error && self.rules().is_empty();
        is_due.then(|| overview(whole, style))?
    }

    /// The concise view of `whole`, if the format calls for one and it is worth having.
    pub(crate) fn shortened(&self, whole: &View, fits: bool) -> Option<View> {
        let format = self.format();
        let has_rules = !self.rules().is_empty();
        let is_asked = format == Format::Concise;
        let built_in =
            |part: &Part| concise_view(part.document.as_ref()?, &part.marks, &whole.requested, &self.budget, true);
        let is_listing = |part: &Part| part.document.as_ref().is_some_and(|json| Outline::of(json.root()).is_listing());
        match format {
            Format::Detailed => None,
            _ if self.is_error => self.plan.errors.as_ref().and_then(|_| self.derive(whole, Use::IfItPays, digested)),
            _ if self.plan.format.is_none() => None,
            _ if has_rules => self.derive(whole, Use::Always, |part| {
                self.by_rules(part, is_asked).or_else(|| folded(part).filter(|_| is_asked))
            }),
            Format::Concise => {
                self.derive(whole, Use::IfItPays, |part| built_in(&part.clone().parsed()).or_else(|| folded(part)))
            }
            Format::Auto if fits => None,
            Format::Auto => self.derive(whole, Use::IfItPays, |part| is_listing(part).then(|| built_in(part))?),
        }
    }

    /// The answer to a query over `whole`.
    pub(crate) fn queried(&self, whole: &View, query: &Query) -> Result<View, String> {
        let parts: Vec<_> = whole.parts.iter().map(|part| part.clone().parsed()).collect();
        let mut answer = query.run(&parts, &self.budget)?;
        answer.parts.iter_mut().for_each(|part| part.lay_out(&self.budget));
        let view = View {
            parts: answer.parts,
            remark: Some(answer.remark),
            carried: whole.carried.clone(),
            requested: whole.requested.clone(),
            ..View::default()
        };
        // A marker leads back into the original, where these records stand elsewhere. So they are not clipped.
        let is_concise = self.plan.asked == Format::Concise && !query.names_values();
        let unclipped =
            |part: &Part| concise_view(part.document.as_ref()?, &part.marks, &view.requested, &self.budget, false);
        let shortened = is_concise.then(|| self.derive(&view, Use::IfItPays, unclipped));
        Ok(shortened.flatten().unwrap_or(view))
    }

    fn by_rules(&self, part: &Part, in_files_too: bool) -> Option<(Draft, Omitted)> {
        let document = if part.is_file && !in_files_too { None } else { part.clone().parsed().document }?;
        self.rules().apply(document.root(), &part.marks)
    }

    /// Replaces the parts that `shorten` changes.
    fn derive(&self, whole: &View, when: Use, shorten: impl Fn(&Part) -> Option<(Draft, Omitted)>) -> Option<View> {
        let mut changes = Vec::new();
        let mut omitted = Omitted::default();
        for (place, (short, left_out)) in
            whole.parts.iter().enumerate().filter_map(|(place, part)| Some((place, shorten(part)?)))
        {
            changes.push((place, short));
            omitted.absorb(left_out);
        }
        let texts: Vec<_> = changes.iter().map(|(place, short)| (&whole.parts[*place], &*short.text)).collect();
        if changes.is_empty() || when == Use::IfItPays && !self.pays(&texts, &omitted) {
            return None;
        }
        let mut view = View { omitted: Some(omitted), ..whole.clone() };
        for (place, short) in changes {
            let part = &mut view.parts[place];
            *part = Part { is_file: part.is_file, ..Part::json(short, part.slot.clone()) };
            part.lay_out(&self.budget);
            // In a small budget, a table's header can leave no room for a value. The original can still be paged as JSON.
            if part.document.is_none() && whole.parts[place].document.is_some() && !self.is_error {
                return None;
            }
        }
        Some(view)
    }

    fn pays(&self, changes: &[(&Part, &str)], omitted: &Omitted) -> bool {
        let before: usize = changes.iter().map(|(original, _)| original.detailed_bytes()).sum();
        let after: usize = changes.iter().map(|(_, short)| short.len()).sum();
        // Counting both whole would cost more than everything else, and a saving this large leaves no doubt.
        if after + after / SURE_SAVING_DIVISOR + SURE_SAVING_BYTES < before {
            return true;
        }
        if after + after / LEAST_SAVING_DIVISOR > before {
            return false;
        }
        let count = |text: &str| self.budget.tokenizer.count(text);
        let detailed = |part: &Part| {
            part.document.as_ref().map_or_else(|| count(&part.text), |json| count(&json.root().minified()))
        };
        let before: usize = changes.iter().map(|(original, _)| detailed(original)).sum();
        let after: usize = changes.iter().map(|(_, short)| count(short)).sum();
        let room = self.budget.room().tokens;
        after + after.div_ceil(room) * count(&notice::extra_for(omitted, before > room)) < before
    }
}

fn digested(part: &Part) -> Option<(Draft, Omitted)> {
    Some((digest(&part.text)?.into(), Omitted { digested: true, ..Omitted::default() }))
}

fn folded(part: &Part) -> Option<(Draft, Omitted)> {
    let text = part.document.is_none().then(|| fold(&part.text))??;
    let omitted = Omitted { folded: true, first_error: part.lines().next_error(&part.text, 0), ..Omitted::default() };
    Some((text.into(), omitted))
}
