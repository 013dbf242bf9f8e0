//! Puts all that could be said about the fields in one order: the most worth for its tokens first.
//!
//! ```text
//! queue the root
//! while the estimated cost is under the allowance:
//!     take the best statement from the queue, and note the cost so far as its price
//!     if it names a field: open the field, and queue its values and the names of the fields inside it
//! ```
//!
//! An overview for a given allowance is then every statement whose price is within it.

use std::{cmp::Reverse, collections::BinaryHeap};

use smallvec::SmallVec;

use super::{
    field::{FieldId, Fields, InObjects, SHOWN_KEYS, USUAL_FIELDS},
    values::{self, Wordings},
    worth::{Content, FieldUse, Worth},
};
use crate::view::source::Source;

/// What saying a field's values is worth, against saying its name.
const LIST_GAIN: f64 = 1.5;
const BRIEF_GAIN: f64 = 0.85;
const SINGLE_VALUE_GAIN: f64 = 1.4;
const CONSTANT_GAIN: f64 = 0.7;
/// What is left of those for ids, and how many times as much they are for a state.
const OF_IDS: f64 = 0.25;
const OF_STATES: f64 = 2.0;
/// A list in which nothing repeats is only a few more examples.
const WITHOUT_REPEATS: f64 = 0.4;
/// The keys of a map that is the whole document are what a query must name.
const OF_THE_MAIN_MAP: f64 = 2.5;
/// The members beside the main collection are few, and say how to read it.
const TOP_LEVEL: f64 = 8.0;
/// So do those of a small object at the top level, such as `pagination`.
const BESIDE_THE_TOP: f64 = 4.0;
const SMALL_OBJECT: usize = 300;
/// Among siblings in the order of their worth, the worth has halved by this rank.
const HALVING_RANK: f64 = 28.0;
/// How many keys of a map are shown in turn, and what each step is worth.
const KEY_STEPS: [(usize, f64); 4] = [(2, 3.0), (6, 2.0), (16, 1.8), (SHOWN_KEYS, 1.6)];
/// An object with at least this many keys is described by an earlier one that has them all and few others.
const FEWEST_LIKE_KEYS: usize = 6;
const LIKE_SHARE: f64 = 0.7;
/// What is left of the worth of a field in such an object, where only its values are news.
const IN_A_LIKE_OBJECT: f64 = 0.4;
/// Our own wording and the data in it run at about this many bytes a token.
const BYTES_A_TOKEN: f64 = 3.0;
/// A name's own length hardly matters to how much it is needed, so all names are ranked as if they took this many tokens.
const NAME_TOKENS: f64 = 3.0;
/// Dividing worth by tokens outright would fill the overview with flags, which are short, before any title or date.
const WEIGHT_OF_LENGTH: f64 = 0.65;
/// A statement that ranks lower is not worth its tokens even when there is room for it.
const LEAST_RANK: f64 = 0.085;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Statement {
    Name,
    /// A range, an example or the one value.
    Brief,
    /// All values with their counts.
    List,
    /// So many keys of a map.
    Keys(usize),
}

/// What has been chosen about one field.
pub(super) struct Chosen {
    pub(super) worth: Worth,
    /// The worth of an ordinary field inside this one.
    inner_worth: f64,
    own_worth: f64,
    /// Values matter less with depth than names do, since a name deep down may be all that a question needs.
    values_worth: f64,
    source: usize,
    /// Each statement that was taken, with its price.
    prices: SmallVec<[(Statement, f64); 2]>,
    pub(super) wordings: Wordings,
    /// An earlier field whose objects have the same keys.
    pub(super) like: Option<FieldId>,
}

impl Chosen {
    fn within(&self, allowance: f64) -> impl Iterator<Item = Statement> {
        self.prices.iter().filter(move |(_, price)| *price <= allowance).map(|(statement, _)| *statement)
    }

    pub(super) fn is_named(&self, allowance: f64) -> bool {
        self.within(allowance).next().is_some()
    }

    /// The fullest wording of the values that the allowance pays for.
    pub(super) fn values(&self, allowance: f64) -> Option<&str> {
        let has = |wanted| self.within(allowance).any(|statement| statement == wanted);
        let list = self.wordings.list.as_deref().filter(|_| has(Statement::List));
        list.or(self.wordings.brief.as_deref().filter(|_| has(Statement::Brief)))
    }

    pub(super) fn keys(&self, allowance: f64) -> usize {
        self.within(allowance)
            .filter_map(|it| if let Statement::Keys(count) = it { Some(count) } else { None })
            .max()
            .unwrap_or(0)
    }
}

pub(super) struct Choice<'a> {
    sources: &'a [Source],
    pub(super) fields: Fields<'a>,
    /// One for each field.
    pub(super) chosen: Vec<Chosen>,
    pub(super) roots: Vec<FieldId>,
    /// The rank is the bits of a positive float, which sort as the float does. Ties go to the earlier field.
    queue: BinaryHeap<(u64, Reverse<FieldId>, Statement)>,
    /// The fields with many members that are described in full.
    described: Vec<FieldId>,
    spent: f64,
}

impl<'a> Choice<'a> {
    pub(super) fn new(sources: &'a [Source]) -> Self {
        let mut choice = Self {
            sources,
            fields: Fields::new(),
            chosen: Vec::with_capacity(USUAL_FIELDS),
            roots: Vec::new(),
            queue: BinaryHeap::with_capacity(USUAL_FIELDS / 2),
            described: Vec::new(),
            spent: 0.0,
        };
        let all_bytes = sources.iter().map(Source::bytes).sum();
        for (position, source) in sources.iter().enumerate() {
            let root = choice.fields.add_root(source.root());
            let worth = Worth::of(&choice.fields[root], all_bytes, 1);
            choice.add(worth, position, 1.0);
            choice.roots.push(root);
            choice.take(root, Statement::Name);
        }
        choice
    }

    /// Takes statements until they cost more than `allowance` tokens, by estimate.
    pub(super) fn extend_to(&mut self, allowance: f64) {
        while self.spent <= allowance
            && let Some((_, Reverse(id), statement)) = self.queue.pop()
        {
            self.take(id, statement);
        }
    }

    fn add(&mut self, worth: Worth, source: usize, outer_worth: f64) {
        self.chosen.push(Chosen {
            worth,
            inner_worth: outer_worth * worth.inner,
            own_worth: outer_worth * worth.own,
            values_worth: outer_worth.powi(2) * worth.own,
            source,
            prices: SmallVec::new(),
            wordings: Wordings::default(),
            like: None,
        });
    }

    fn offer(&mut self, id: FieldId, statement: Statement, worth: f64) {
        let tokens = if statement == Statement::Name { NAME_TOKENS } else { self.tokens(id, statement) };
        let rank = if tokens > NAME_TOKENS { worth / (tokens / NAME_TOKENS).powf(WEIGHT_OF_LENGTH) } else { worth };
        if rank >= LEAST_RANK {
            self.queue.push((rank.to_bits(), Reverse(id), statement));
        }
    }

    /// About what a statement adds to those that were taken.
    fn tokens(&self, id: FieldId, statement: Statement) -> f64 {
        let chosen = &self.chosen[id];
        let field = &self.fields[id];
        let length = |wording: &Option<String>| wording.as_ref().map_or(0, String::len);
        let bytes = match (statement, &field.in_objects) {
            (Statement::Name, _) => field.key().map_or(0, |key| key.len() / 2 + ", ".len() * 2),
            (Statement::Brief, _) => length(&chosen.wordings.brief),
            (Statement::List, _) => length(&chosen.wordings.list),
            (Statement::Keys(count), InObjects::Map { keys, .. }) => {
                keys.iter().take(count).skip(chosen.keys(f64::MAX)).map(|key| key.span().len()).sum()
            }
            (Statement::Keys(_), InObjects::Members(_)) => 0,
        };
        bytes as f64 / BYTES_A_TOKEN
    }

    fn take(&mut self, id: FieldId, statement: Statement) {
        let is_said = statement == Statement::Brief && self.chosen[id].values(f64::MAX).is_some();
        if is_said {
            return;
        }
        self.spent += self.tokens(id, statement);
        self.chosen[id].prices.push((statement, self.spent));
        match statement {
            Statement::Name => self.open(id),
            Statement::Keys(shown) => self.offer_more_keys(id, shown),
            Statement::Brief | Statement::List => {}
        }
    }

    fn open(&mut self, id: FieldId) {
        let source = self.chosen[id].source;
        let first_new = self.fields.len();
        self.fields.open(id, self.chosen[id].worth.content, self.sources[source].header.as_ref());
        let new = first_new..self.fields.len();
        self.chosen[id].like = self.earlier_alike(id);
        let is_alike = self.chosen[id].like.is_some();
        let inner_worth = self.chosen[id].inner_worth * if is_alike { IN_A_LIKE_OBJECT } else { 1.0 };
        let bytes = match self.fields[id].tree {
            Some(_) => self.fields[id].values.iter().map(|record| record.span().len()).sum(),
            None => self.chosen[id].worth.bytes,
        };
        for child in new.clone() {
            self.add(Worth::of(&self.fields[child], bytes, new.len()), source, inner_worth);
        }

        self.offer_values(id);
        self.offer_members(id);
        self.offer_more_keys(id, 0);
        // Elements and positions have no name to pay for.
        let members = self.fields[id].members();
        for child in new.filter(|child| !members.contains(child)) {
            self.chosen[child].inner_worth = inner_worth;
            self.chosen[child].values_worth = self.chosen[id].values_worth * self.chosen[child].worth.own;
            self.take(child, Statement::Name);
        }
    }

    fn offer_members(&mut self, id: FieldId) {
        let field = &self.fields[id];
        let is_most = |id: FieldId| self.chosen[id].worth.bytes * 2 >= self.sources[self.chosen[id].source].bytes();
        let is_top_level = field.parent.is_none() || field.is_single && is_most(id) && field.members().any(is_most);
        let bytes = self.chosen[id].worth.bytes.max(1);
        let is_beside_the_top = field.is_single && bytes <= SMALL_OBJECT && self.fields.upward(id).count() == 2;
        let mut members: Vec<_> = field.members().collect();
        members.sort_by(|a, b| self.chosen[*b].own_worth.total_cmp(&self.chosen[*a].own_worth));
        for (rank, member) in members.into_iter().enumerate() {
            let chosen = &mut self.chosen[member];
            let by_rank = 1.0 / (1.0 + rank as f64 / HALVING_RANK);
            let by_place = match (is_top_level, is_beside_the_top) {
                (true, _) => TOP_LEVEL,
                (false, true) => BESIDE_THE_TOP,
                (false, false) => 1.0,
            };
            chosen.own_worth *= by_rank * by_place;
            chosen.values_worth *= by_rank * by_place;
            // A wrapper of nearly everything is no less important for having many small siblings.
            chosen.inner_worth *= by_rank.max(chosen.worth.bytes as f64 / bytes as f64);
            // A container is the only way to the fields inside it.
            let for_inner = if chosen.worth.bytes > 0 { chosen.inner_worth } else { 0.0 };
            let worth = chosen.own_worth.max(for_inner);
            self.offer(member, Statement::Name, worth);
        }
    }

    fn offer_values(&mut self, id: FieldId) {
        let field = &self.fields[id];
        let Chosen { worth, values_worth, .. } = self.chosen[id];
        let wordings = values::wordings(field);
        if worth.content == Content::Empty {
            // The name alone would promise values.
            self.chosen[id].wordings = wordings;
            return self.take(id, Statement::Brief);
        }
        // The start of one link among many says nothing.
        if worth.content == Content::Links && !field.is_single {
            return;
        }
        let by_purpose = match worth.purpose {
            _ if worth.holds_ids && !field.is_single => OF_IDS,
            FieldUse::State => OF_STATES,
            _ => 1.0,
        };
        let brief_gain = match worth.content {
            _ if field.is_single => SINGLE_VALUE_GAIN,
            Content::Constant => CONSTANT_GAIN,
            _ => BRIEF_GAIN,
        };
        // A long list tells more than a short one, though not in proportion.
        let distinct = field.summary().distinct.unwrap_or(0);
        let by_repeats = if distinct == field.summary().scalars() && distinct > 1 { WITHOUT_REPEATS } else { 1.0 };
        let list_gain = wordings.list.as_ref().map(|_| LIST_GAIN * by_repeats * (distinct as f64 / 2.0).cbrt());
        let brief_gain = wordings.brief.as_ref().map(|_| brief_gain);
        self.chosen[id].wordings = wordings;
        for (statement, gain) in [(Statement::Brief, brief_gain), (Statement::List, list_gain)] {
            gain.into_iter().for_each(|gain| self.offer(id, statement, values_worth * gain * by_purpose));
        }
    }

    fn offer_more_keys(&mut self, id: FieldId, shown: usize) {
        let InObjects::Map { keys, .. } = &self.fields[id].in_objects else { return };
        if let Some((count, gain)) = KEY_STEPS.into_iter().find(|(count, _)| *count > shown && shown < keys.len()) {
            let share = self.chosen[id].worth.bytes as f64 / self.sources[self.chosen[id].source].bytes() as f64;
            let by_place = if self.fields[id].is_single { (OF_THE_MAIN_MAP * share.sqrt()).max(1.0) } else { 1.0 };
            let worth = self.chosen[id].inner_worth.powi(2) * gain * by_place;
            self.offer(id, Statement::Keys(count), worth);
        }
    }

    /// An earlier field that has all of this one's keys. Without one, this field may become that for later ones.
    fn earlier_alike(&mut self, id: FieldId) -> Option<FieldId> {
        let members = self.fields[id].members();
        if members.len() < FEWEST_LIKE_KEYS {
            return None;
        }
        let has_the_keys = |other: &FieldId| {
            let others = self.fields[*other].members();
            let is_shared =
                |member: FieldId| others.clone().any(|it| self.fields[it].label == self.fields[member].label);
            self.chosen[*other].source == self.chosen[id].source
                && members.len() <= others.len()
                && members.len() as f64 >= LIKE_SHARE * others.len() as f64
                && members.clone().all(is_shared)
        };
        // The records of a top-level collection are always described themselves.
        let is_top =
            self.fields[id].key().is_none() && self.fields[id].parent.is_some_and(|it| self.fields[it].is_single);
        let is_large = self.chosen[id].worth.bytes * 4 >= self.sources[self.chosen[id].source].bytes();
        let earlier = self.described.iter().copied().find(has_the_keys).filter(|_| !(is_top && is_large));
        if earlier.is_none() {
            self.described.push(id);
        }
        earlier
    }
}
