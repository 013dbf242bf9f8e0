//! `jq`: a program over each document of the result.

use super::{Answer, AnswerLimit, remark};
use crate::{
    lazy_regex::regex,
    view::{
        Part, Slot, counted,
        jq::{self, Clue},
        source::Source,
    },
};

/// A notice has room for this many clues.
const CLUES: usize = 2;
/// This much of the outputs tells whether they seem empty.
const JUDGED_BYTES: usize = 2_000;

/// `page_bytes` is how long an output may be and still surely fit a page.
pub(super) fn run(sources: &[Source], program: &str, limit: AnswerLimit, page_bytes: usize) -> Result<Answer, String> {
    let mut text = String::new();
    let mut counts = Vec::new();
    let mut failures = Vec::new();
    let mut remarks = Vec::new();
    for source in sources {
        let explained =
            |clues: &[Clue]| clues.iter().take(CLUES).map(|clue| remark::clue(source, clue)).collect::<String>();
        match jq::run(program, source.document(), source.root(), limit.0.saturating_sub(text.len())) {
            Ok(outputs) => {
                text.push_str(&outputs.text);
                counts.push((source, outputs.count));
                if seems_empty(&outputs.text) {
                    remarks.push((source.bytes(), explained(&outputs.clues)));
                }
            }
            // Each document has limits of its own, so an endless program would otherwise use up all of them.
            Err(failure) if failure.is_over_limit => return Err(failure.message),
            Err(failure) => failures.push((source, failure.message + &explained(&failure.clues))),
        }
    }
    // A program that is written for the records may well fail on a small summary beside them.
    let largest_run = counts.iter().map(|(source, _)| source.bytes()).max().unwrap_or(0);
    if let Some((source, error)) = failures.iter().max_by_key(|(source, _)| source.bytes())
        && source.bytes() >= largest_run
    {
        let part = source.part.filter(|_| sources.len() > 1).map(|part| format!(" This was on part {part}."));
        return Err(error.clone() + part.as_deref().unwrap_or_default());
    }

    let count = counts.iter().map(|(_, count)| count).sum();
    let mut remark = format!("jq gave {}", counted(count, "value"));
    if sources.len() > 1 {
        remark += &format!(", running on each of {} documents by itself", sources.len());
    }
    if !failures.is_empty() {
        remark += &format!(" and failing on {}", failures.len());
    }
    remark.push('.');
    remark.extend(remarks.into_iter().max_by_key(|(bytes, _)| *bytes).map(|(_, clues)| clues));
    let is_found = text.lines().any(|output| output != "null");
    Ok(Answer { parts: as_parts(text, page_bytes), remark, is_found })
}

/// Whether a mistake in the program could explain the outputs. Good programs have clues too, as `.a // .b` has.
fn seems_empty(outputs: &str) -> bool {
    let start = &outputs[..outputs.floor_char_boundary(JUDGED_BYTES)];
    regex!(r#"(?m)\A\z|(?:^|[:,\[])(?:null|false|0|\[\]|\{\}|"")(?:$|[,\]}])"#).is_match(start)
}

/// Outputs are lines of text, which pages keep whole. One that may be longer than a page is a part of its own, so that
/// each page of it is still JSON.
fn as_parts(text: String, page_bytes: usize) -> Vec<Part> {
    let text = crate::Text::from(text);
    let mut parts = Vec::new();
    let mut start = 0;
    let mut end = 0;
    for output in text.split_inclusive('\n') {
        if output.len() > page_bytes {
            parts.extend((start < end).then(|| Part::text(text.share(&text[start..end]), Slot::PLAIN)));
            parts.push(Part::detect(text.share(output.trim_end()), Slot::PLAIN));
            start = end + output.len();
        }
        end += output.len();
    }
    parts.extend((start < end).then(|| Part::text(text.share(&text[start..end]), Slot::PLAIN)));
    // Names would make the answer differ from what the program says.
    parts.into_iter().map(|part| Part { is_file: true, ..part }).collect()
}
