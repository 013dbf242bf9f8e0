//! Finds the JSON in a result: its JSON parts, its JSON Lines, or its blocks of one record each.

use std::sync::Arc;

use serde::de::IgnoredAny;

use crate::{
    json::{Document, Kind, Node, quoted},
    view::{Draft, Mark, Part, Slot, notice::printable},
};

/// This many lines decide whether a text is JSON Lines.
const SAMPLED_LINES: usize = 64;
/// This many objects are a list of records, even if they start with different keys.
const SURELY_A_LIST: usize = 4;

/// What `$` stands for.
pub(super) struct Source {
    document: Arc<Document>,
    pub(super) marks: Arc<[Mark]>,
    /// Its number, from 1, if the result has several parts and it is one of them.
    part: Option<usize>,
    /// How many lines among JSON Lines are not JSON.
    pub(super) other_lines: usize,
}

impl Source {
    fn of(part: &Part) -> Option<Self> {
        Some(Self { document: part.document.clone()?, marks: part.marks.clone(), part: None, other_lines: 0 })
    }

    pub(super) fn root(&self) -> Node<'_> {
        self.document.root()
    }

    /// The path that `select` takes to `node`.
    pub(super) fn path(&self, node: Node<'_>) -> String {
        self.root().path_to(node.start())
    }

    /// Where `node` is, for a remark.
    pub(super) fn place(&self, node: Node<'_>) -> String {
        let part = self.part.map(|number| format!(" of part {number}"));
        printable(&self.path(node), 60) + part.as_deref().unwrap_or_default()
    }

    /// An array with an element for each line that is not blank, if most lines are objects or arrays. The others,
    /// such as a banner or a line that was cut off, are strings.
    pub(super) fn json_lines(text: &str) -> Option<Self> {
        let lines = || text.trim_start_matches('\u{feff}').lines().map(str::trim).filter(|line| !line.is_empty());
        let looks_like = |line: &str| line.starts_with(['{', '[']) && line.ends_with(['}', ']']);
        let is_json = |line: &str| looks_like(line) && serde_json::from_str::<IgnoredAny>(line).is_ok();
        let (json, other): (Vec<_>, Vec<_>) = lines().take(SAMPLED_LINES).partition(|line| is_json(line));
        if json.is_empty() || json.len() < other.len() || json.len() == 1 && !other.is_empty() {
            return None;
        }
        let joined = |is_json: &dyn Fn(&str) -> bool| {
            let (mut array, mut count) = (Draft::from(String::with_capacity(text.len() + 2)), 0);
            array.text.push('[');
            for line in lines() {
                array.separate();
                if is_json(line) {
                    array.text.push_str(line)
                } else {
                    array.text.push_str(&quoted(line))
                }
                count += 1;
            }
            array.text.push(']');
            let source = Self::of(&Part::json(array, Slot::PLAIN)).filter(|source| source.root().len() == count)?;
            Some(Self { other_lines: source.root().values().filter(|line| !line.is_container()).count(), ..source })
        };
        // Parsing the array checks all lines at once. Only if that fails is each checked by itself.
        joined(&looks_like).or_else(|| joined(&is_json))
    }

    /// One document after a heading or in a fenced block, as in `Found 3 issues:\n[…]`.
    fn after_heading(part: &Part) -> Option<Self> {
        let heading: usize =
            part.text.split_inclusive('\n').take_while(|line| !line.starts_with(['{', '['])).map(str::len).sum();
        let json = part.text.get(heading..=part.text.rfind(['}', ']'])?)?;
        Self::of(&Part::detect(part.text.share(json), Slot::PLAIN)).filter(|_| json.len() * 2 >= part.text.len())
    }
}

/// The JSON among those parts that are `wanted`, and the positions of the parts that are left to be read as text.
pub(super) fn divide(parts: &[Part], wanted: impl Fn(&Part) -> bool) -> (Vec<Source>, Vec<usize>) {
    let (mut sources, mut texts) = (Vec::new(), Vec::new());
    for (position, part) in parts.iter().enumerate() {
        match wanted(part).then(|| Source::of(part).or_else(|| Source::json_lines(&part.text))).flatten() {
            Some(source) => sources.push(Source { part: (parts.len() > 1).then_some(position + 1), ..source }),
            None => texts.push(position),
        }
    }
    (one_for_each_record(&sources).map_or(sources, |list| vec![list]), texts)
}

/// Fails if the result has no JSON.
pub(super) fn all(parts: &[Part]) -> Result<Vec<Source>, String> {
    let (mut sources, texts) = divide(parts, |_| true);
    sources.extend(texts.into_iter().filter_map(|position| Source::after_heading(&parts[position])));
    if sources.is_empty() {
        return Err("`select`, `fields` and `count_by` need JSON or JSON Lines, and this result is read as text. Use \
                    `search` to find lines, or `lines` for a range such as \"120-180\"."
            .into());
    }
    Ok(sources)
}

/// Python servers send a list as one block for each item.
fn one_for_each_record(sources: &[Source]) -> Option<Source> {
    let first_key = |source: &Source| source.root().members().next().map(|(key, _)| key.raw().to_owned());
    let [first, _, ..] = sources else { return None };
    let is_list = sources.iter().all(|source| source.root().kind() == Kind::Object)
        && (sources.len() >= SURELY_A_LIST || sources.iter().all(|source| first_key(source) == first_key(first)));
    if !is_list {
        return None;
    }
    let mut list = Draft::from("[".to_owned());
    for source in sources {
        list.separate();
        list.copy(source.root(), &source.marks);
    }
    list.text.push(']');
    Source::of(&Part::json(list, Slot::PLAIN))
}
