//! Decides what a document shows, from the outside in.

use super::{
    Requested,
    columns::Column,
    meaning::{Hint, Meaning, Salience},
    mentions::Mentions,
    noise::{Noise, Objects},
    path_plan::{Cell, Collection, Fate, Field, Nesting, PathPlan},
    sorter::Sorter,
    surroundings::{LONGEST_CLIP, SALIENT_CLIP, Standing, Surroundings},
    tree::Tree,
};
use crate::{
    json::{Document, Kind, Node, Nodes},
    view::{
        Mark, Outline,
        draft::{marks_in, role_at},
    },
};

/// In a document with more fields than this, the keys are data, and a plan for each would outgrow the document.
const MOST_FIELDS: usize = 20_000;

/// Smaller objects in a list are details of their record, however many they are.
const FEWEST_RECORD_FIELDS: usize = 4;

pub(super) struct Planner<'a> {
    sorter: Sorter<'a>,
    marks: &'a [Mark],
    requested: &'a Requested,
    may_clip: bool,
    /// Where the values of the server's continuation fields start.
    continuations: Vec<usize>,
    /// How many fields have been planned.
    fields: usize,
    drops_blanks: bool,
}

/// Where objects stand in what holds them.
#[derive(Clone, Copy)]
enum Holder<'k> {
    /// They are the document, the values of a map, or of mixed kinds.
    None,
    /// They are the value of this key.
    Key(&'k Meaning),
    /// They are the items of lists, under this key unless they are the records of a listing.
    List(Option<&'k Meaning>),
}

impl<'k> Holder<'k> {
    fn key(self) -> Option<&'k Meaning> {
        match self {
            Self::None => None,
            Self::Key(key) => Some(key),
            Self::List(key) => key,
        }
    }
}

impl<'a> Planner<'a> {
    pub(super) fn new(document: &'a Document, marks: &'a [Mark], requested: &'a Requested, may_clip: bool) -> Self {
        let continuations = Outline::of(document.root()).continuations.iter().map(|(_, value)| value.start()).collect();
        let sorter = Sorter::new(document.slots());
        Self { sorter, marks, requested, may_clip, continuations, fields: 0, drops_blanks: false }
    }

    pub(super) fn plan(&mut self, root: Node<'a>) -> PathPlan<'a> {
        let surroundings = Surroundings { record_bytes: root.span().len(), ..Surroundings::default() };
        self.path(Nodes::from_iter([root]), Holder::None, surroundings)
    }

    pub(super) fn sorter(&self) -> &Sorter<'a> {
        &self.sorter
    }

    /// Whether any field is left out anywhere for being null or empty.
    pub(super) fn drops_blanks(&self) -> bool {
        self.drops_blanks
    }

    fn clip(&self, surroundings: Surroundings<'_>) -> Option<usize> {
        surroundings.clip().filter(|_| self.may_clip)
    }

    fn path(&mut self, mut values: Nodes<'a>, holder: Holder<'_>, surroundings: Surroundings<'a>) -> PathPlan<'a> {
        let mut plan = PathPlan { clip: self.clip(surroundings), ..PathPlan::default() };
        if values.iter().any(|value| value.kind() != Kind::Object) {
            let lists: Nodes = values.iter().filter(|value| value.kind() == Kind::Array).collect();
            plan.list = (!lists.is_empty()).then(|| self.collection(&lists, holder.key(), surroundings).into());
            values.retain(|value| value.kind() == Kind::Object);
        }
        plan.objects = values;
        if !plan.objects.is_empty() {
            self.objects(&mut plan, holder, surroundings);
        }
        plan
    }

    /// Plans the items of `containers`, which are all lists or all maps.
    fn collection(&mut self, containers: &Nodes<'a>, key: Option<&Meaning>, outer: Surroundings<'a>) -> Collection<'a> {
        let mut items = Nodes::default();
        let mut count = 0;
        for item in containers.iter().flat_map(Node::values) {
            if item.is_container() {
                items.push(item);
            }
            count += 1;
        }
        let are_objects = count > 0 && items.len() == count && items.iter().all(|item| item.kind() == Kind::Object);
        let is_list = containers.first().is_some_and(|first| first.kind() == Kind::Array);
        let bytes = containers.bytes();
        // Records may come in groups, as machines do in reservations.
        let is_listing = match outer.records {
            None => count > containers.len() && (is_list || are_objects),
            Some(_) => {
                let are_large = items.first().is_some_and(|item| item.len() >= FEWEST_RECORD_FIELDS);
                are_objects && are_large && outer.is_record() && outer.is_most_of_records(bytes)
            }
        };
        let surroundings = if is_listing { outer.of_records(count, bytes) } else { outer };
        let holder = if is_list && are_objects { Holder::List(key.filter(|_| !is_listing)) } else { Holder::None };
        let items = self.path(items, holder, surroundings);
        // A list without a key is a row of a table, unless it lies in a detail as a ring does in a polygon.
        let is_capped = self.clip(outer).is_some() && (key.is_some() || outer.has_id);
        let has_records = are_objects && !items.fields.is_empty();
        Collection { items, instances: containers.len(), has_records, is_capped, header: None }
    }

    fn objects(&mut self, plan: &mut PathPlan<'a>, holder: Holder<'_>, mut surroundings: Surroundings<'a>) {
        let mut children = None;
        let mut columns = self.sort(&plan.objects);
        let may_be_tree = matches!(holder, Holder::List(_));
        if let Some(tree) = columns.as_deref().filter(|_| may_be_tree).and_then(|all| Tree::of(&plan.objects, all)) {
            columns = self.sort(&tree.entries);
            if columns.is_some() {
                surroundings = surroundings.of_records(tree.entries.len(), plan.objects.bytes());
                plan.objects = tree.entries;
                children = Some(tree.key.raw());
            }
        }
        let Some(columns) = columns else {
            plan.map = Some(self.collection(&plan.objects, None, surroundings).into());
            return;
        };
        self.fields += columns.len();
        self.drops_blanks |= columns.iter().any(Column::drops_any);

        let key = holder.key().filter(|_| children.is_none() && !surroundings.is_subject(|| plan.objects.bytes()));
        let mentions = key.and_then(|key| Mentions::of(&key.words, &plan.objects, &columns, &self.sorter));
        if mentions.is_some() {
            surroundings.standing = Standing::Mention;
        }
        let mut objects = Objects { columns: &columns, count: plan.objects.len(), mentions, surroundings };
        let noise = objects.find_noise();
        let surroundings = objects.surroundings;

        plan.fields.reserve_exact(columns.len());
        for (column, noise) in columns.into_iter().zip(noise) {
            let mut field = self.field(column, plan.objects.len(), surroundings);
            match noise {
                _ if children.is_some_and(|key| field.column.key.is_literal(key)) => field.fate = Fate::Children,
                Some(noise) if !field.is_requested && !self.is_needed(&field.column) => {
                    field.fate = Fate::Hidden(noise)
                }
                _ => self.plan_inside(&mut field, surroundings),
            }
            plan.fields.push(field);
        }
        // A detail that is all noise is hidden as a whole by the field that holds it.
        if holder.key().is_none() || plan.fields.iter().any(Field::is_shown) {
            self.leave_no_object_empty(plan, surroundings);
        }
    }

    fn sort(&mut self, objects: &Nodes<'a>) -> Option<Vec<Column<'a>>> {
        let has_marked_key =
            |object: Node<'_>| object.members().any(|(key, _)| role_at(self.marks, key.start()).is_some());
        let are_keys_data = self.fields >= MOST_FIELDS || !self.marks.is_empty() && objects.iter().any(has_marked_key);
        if are_keys_data { None } else { self.sorter.sort(objects) }
    }

    fn field(&self, column: Column<'a>, objects: usize, surroundings: Surroundings<'a>) -> Field<'a> {
        let is_named = self.requested.names(&column.meaning);
        // Nearly every mention has a `url`, and a tool that takes one does not mean those.
        let is_taken = self.requested.takes(&column.meaning)
            && !(surroundings.is_mention() && column.key.unquoted().ends_with("url"));
        let least_kept = if column.salience() == Salience::Plain { 0 } else { SALIENT_CLIP };
        Field {
            is_in_all: column.len() == objects,
            is_requested: is_named || is_taken,
            is_in_mention: surroundings.is_mention(),
            fate: Fate::Shown,
            nesting: Nesting::None,
            inside: None,
            clip: self.clip(surroundings).filter(|_| !is_named).map(|bytes| bytes.max(least_kept)),
            cell: Cell::None,
            suffix: String::new(),
            notes: None,
            column,
        }
    }

    /// Whether the column says how a list continues, or holds an id that the configuration names.
    fn is_needed(&self, column: &Column<'_>) -> bool {
        let has_marks = |value: Node<'_>| !marks_in(self.marks, value.span()).is_empty();
        let is_continuation = |value: Node<'_>| self.continuations.iter().any(|start| value.span().contains(start));
        column.meaning.hint == Hint::Continuation
            || column.values.first().is_some_and(is_continuation)
            || !self.marks.is_empty() && column.values.iter().any(has_marks)
    }

    fn plan_inside(&mut self, field: &mut Field<'a>, outer: Surroundings<'a>) {
        let column = &field.column;
        if !column.has_containers() {
            // Where long texts are nearly all the same, the difference may lie anywhere.
            let is_long = |clip: &usize| column.values.first().is_some_and(|value| value.span().len() > *clip);
            if field.clip.as_ref().is_some_and(is_long) && column.sets_some_apart(column.len()) {
                field.clip = Some(LONGEST_CLIP);
            }
            return;
        }
        let surroundings = outer.under(&column.meaning, column.values.bytes());
        let holder = Holder::Key(&column.meaning);
        let mut inside = self.path(column.values.clone(), holder, surroundings);
        let mut noise = only_noise(&inside);
        let is_wanted = field.is_requested || column.meaning.hint == Hint::Continuation || !column.all_are_containers();
        if noise.is_some() && is_wanted {
            inside = self.path(column.values.clone(), holder, Surroundings { is_requested: true, ..surroundings });
            noise = None;
        }
        if let Some(noise) = noise {
            let length = column.values.first().filter(|first| first.kind() == Kind::Array).map(Node::len);
            let is_alike = length.is_none_or(|length| column.values.iter().all(|list| list.len() == length));
            let says_nothing = field.is_in_all && is_alike || outer.is_in_picture;
            field.fate = if says_nothing { Fate::Hidden(noise) } else { Fate::Counted(noise) };
            // The notice is more exact with the name of a lone field than with the name of its object.
            let is_lone = inside.fields.iter().filter(|field| field.column.says_something()).count() == 1;
            field.inside = (says_nothing && is_lone).then(|| inside.into());
            return;
        }
        if let Some(list) = inside.list.as_mut().filter(|list| list.is_capped) {
            list.is_capped = field.clip.is_some() && !column.sets_some_apart(column.len());
            list.items.clip = list.items.clip.and(field.clip);
        }
        field.nesting = nesting(field, &inside);
        field.inside = Some(inside.into());
    }

    /// Shows a hidden field after all, if some object has nothing else.
    fn leave_no_object_empty(&mut self, plan: &mut PathPlan<'a>, surroundings: Surroundings<'a>) {
        let is_hidden = |field: &Field<'_>| matches!(field.fate, Fate::Hidden(_));
        if plan.fields.iter().any(|field| field.is_in_all && field.is_shown()) || !plan.fields.iter().any(is_hidden) {
            return;
        }
        for object in plan.objects.iter() {
            let positions = object.members().map(|(key, value)| (self.sorter.position(key), value));
            let mut filled = positions.filter(|(at, value)| !plan.fields[*at].column.drops(*value)).map(|(at, _)| at);
            let Some(first) = filled.next() else { continue };
            if is_hidden(&plan.fields[first]) && filled.all(|at| is_hidden(&plan.fields[at])) {
                let field = &mut plan.fields[first];
                field.fate = Fate::Shown;
                self.plan_inside(field, Surroundings { is_requested: true, ..surroundings });
            }
        }
    }
}

/// The most wanted kind of noise in the values, if they hold nothing else.
fn only_noise(plan: &PathPlan<'_>) -> Option<Noise> {
    let objects = match &plan.list {
        Some(list) if plan.objects.is_empty() => &list.items,
        _ => plan,
    };
    let filled = objects.fields.iter().filter(|field| field.column.says_something());
    let noise = filled.map(|field| match field.fate {
        Fate::Hidden(noise) => Some(noise),
        _ => None,
    });
    // `None` is the least of all, so one field that is shown settles it.
    noise.min().flatten()
}

fn nesting(field: &Field<'_>, inside: &PathPlan<'_>) -> Nesting {
    // Cells cannot tell an object with nothing to show from an absent one.
    let can_flatten = |objects: &PathPlan<'_>| field.is_in_all || objects.always_shows_something();
    let column = &field.column;
    match &inside.list {
        None if column.all_are(Kind::Object) && inside.fields.iter().any(Field::is_shown) => {
            if can_flatten(inside) {
                Nesting::Flattened
            } else {
                Nesting::Object
            }
        }
        Some(list) if column.all_are(Kind::Array) && list.has_records && list.items.children().is_none() => {
            let are_single = list.items.objects.len() == column.len() && !column.values.iter().any(Node::is_blank);
            match list.items.fields.iter().any(Field::is_shown) {
                true if are_single && can_flatten(&list.items) => Nesting::FlattenedItem,
                true => Nesting::Items,
                false => Nesting::None,
            }
        }
        _ => Nesting::None,
    }
}
