//! Says when an answer covers only part of what the model may have meant.

use crate::{
    lazy_regex::regex,
    view::{
        Outline, Part, counted,
        notice::{literal, printable},
        source::{Source, Sources, Syntax},
    },
};

/// A shorter text beside the records is a heading or a summary, and holds no records that a query could miss.
const SHORT_TEXT: usize = 300;
const QUOTED_CHARS: usize = 90;

/// Sentences on what a query over `sources` did not see. `unpacked` are the same sources with their strings read.
pub(super) fn gaps(parts: &[Part], sources: &Sources, unpacked: &[Source]) -> Vec<String> {
    let mut sentences = Vec::new();
    let (long, short): (Vec<_>, Vec<_>) = sources.texts.iter().partition(|text| parts[**text].text.len() > SHORT_TEXT);
    match long[..] {
        [] => {}
        [only] => sentences.push(format!("Part {} is text, which only `search` and `lines` read.", only + 1)),
        _ => sentences.push(format!("{} parts are text, which only `search` and `lines` read.", long.len())),
    }
    let beside = unpacked.iter().map(|source| &*source.other_text);
    if beside.clone().any(|text| text.len() > SHORT_TEXT) {
        sentences.push("Only `search` and `lines` read the text around the JSON.".to_owned());
    }
    let mut words = beside.chain(short.into_iter().map(|text: usize| &*parts[text].text)).flat_map(str::lines);
    let warning = regex!(
        r"(?i-u)truncat|partial|omitted|limit|next page|\b(?:first|showing|page) [0-9]|[0-9] more|more (?:rows|results)"
    );
    if let Some(line) = words.find(|line| warning.is_match(line)) {
        sentences.push(format!("The result says {}.", literal(&printable(line, QUOTED_CHARS), usize::MAX)));
    }
    // The notice itself reports on the JSON that the first page was cut from.
    let is_reported =
        parts.iter().any(|part| part.document.as_ref().is_some_and(|json| sign_of_more(json.root()).is_some()));
    if let Some(sign) = unpacked.iter().find_map(|source| sign_of_more(source.root())).filter(|_| !is_reported) {
        sentences.push(format!("The server may hold more than this query saw: {sign}."));
    }
    for source in &sources.all {
        if let Syntax::JsonLines(others @ 1..) = source.syntax {
            sentences.push(format!("Read as strings, not being JSON: {}.", counted(others, "line")));
        }
    }
    sentences
}

fn sign_of_more(root: crate::json::Node<'_>) -> Option<String> {
    let outline = Outline::of(root);
    outline.sign_of_more(0).map(|sign| outline.describe_sign(sign))
}
