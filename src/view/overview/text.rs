//! The overview of long text: its first and last lines, and a map with line numbers.

use std::{cmp::Reverse, fmt::Write as _};

use super::OverviewPage;
use crate::view::{
    Part, counted,
    fold::without_codes,
    landmarks::{Landmark, Landmarks},
    notice::{kilobytes, printable},
};

/// With the notice, the overview takes at most 2,000 tokens.
const TOKENS: usize = 1_500;
const FIRST_LINES: usize = 6;
/// The end of a log has its outcome.
const LAST_LINES: usize = 10;
/// The share of the allowance that the first lines may take, and the last lines too.
const SHARE_OF_EACH_END: f64 = 0.15;
const LINE_CHARS: usize = 160;
/// Of a last line longer than this, the end is shown too.
const VERY_LONG_LINE: usize = 2_000;
const END_CHARS: usize = 400;
/// Of several parts, this many of the longest are mapped.
const PARTS: usize = 4;
const BYTES_A_TOKEN: f64 = 3.0;

pub(super) fn overview(parts: &[Part], room: &OverviewPage<'_>) -> Option<String> {
    let mut longest: Vec<_> = (0..parts.len()).collect();
    longest.sort_by_key(|position| Reverse(parts[*position].text.len()));
    longest.truncate(PARTS);
    longest.sort_unstable();
    let maps: Vec<_> = longest.iter().map(|position| TextMap::new(&parts[*position].text)).collect();
    let mapped_bytes: usize = maps.iter().map(|map| map.text.len()).sum();
    let bytes = kilobytes(parts.iter().map(|part| part.text.len()).sum());
    room.fill(TOKENS, |allowance| {
        let mut out = match parts.len() {
            1 => format!("Overview of {bytes} of text in {}.\n", counted(maps[0].line_count, "line")),
            count if count <= PARTS => format!("Overview of {bytes} of text in {count} parts.\n"),
            count => format!("Overview of {bytes} of text in {count} parts. These are the longest.\n"),
        };
        for (position, map) in longest.iter().zip(&maps) {
            if parts.len() > 1 {
                let _ = writeln!(out, "Part {} has {}.", position + 1, counted(map.line_count, "line"));
            }
            // Half of the allowance is shared equally, so that a short summary beside a long log is still seen.
            let share = (map.text.len() as f64 / mapped_bytes as f64 + 1.0 / maps.len() as f64) / 2.0;
            map.write(allowance * share, &mut out);
        }
        out
    })
}

pub(super) struct TextMap<'a> {
    text: &'a str,
    line_count: usize,
    landmarks: Landmarks,
}

impl<'a> TextMap<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let line_count = memchr::memchr_iter(b'\n', text.trim_end_matches('\n').as_bytes()).count() + 1;
        Self { text: text.trim_end_matches('\n'), line_count, landmarks: Landmarks::of(text) }
    }

    pub(super) fn write(&self, allowance: f64, out: &mut String) {
        let bytes = (allowance * BYTES_A_TOKEN) as usize;
        let for_each_end = (bytes as f64 * SHARE_OF_EACH_END) as usize;
        let start = out.len();
        let first = within((1..).zip(self.text.split('\n')), FIRST_LINES, for_each_end);
        let shown = first.last().map_or(0, |(number, _)| *number);
        let from_the_end = (shown + 1..=self.line_count).rev().zip(self.text.rsplit('\n'));
        let mut last = within(from_the_end, LAST_LINES, for_each_end);
        last.reverse();

        write_lines("First lines", &first, out);
        let mut ending = String::new();
        write_lines("Last lines", &last, &mut ending);
        let last_line = self.text.rsplit('\n').next().unwrap_or_default();
        if last_line.len() > VERY_LONG_LINE {
            let end = &last_line[last_line.ceil_char_boundary(last_line.len() - for_each_end.min(END_CHARS))..];
            let _ = writeln!(ending, "It ends: …{}", printable(end, END_CHARS));
        }
        self.write_map(bytes.saturating_sub(out.len() - start + ending.len()), out);
        out.push_str(&ending);
    }

    /// The most important landmarks that fit in about so many bytes, in the order of the text.
    fn write_map(&self, mut bytes: usize, out: &mut String) {
        for (position, group) in self.landmarks.groups.iter().enumerate() {
            // Each group may take its equal share of what the earlier ones left.
            let mut left = bytes / (self.landmarks.groups.len() - position);
            let fits = |landmark: &&Landmark| {
                let cost = landmark.text.len() + "1000: \n".len();
                let fits = cost <= left;
                left = if fits { left - cost } else { 0 };
                fits
            };
            let mut shown: Vec<_> = group.by_importance.iter().take_while(fits).collect();
            shown.sort_by_key(|landmark| landmark.line);
            let start = out.len();
            let _ = match (shown.len(), group.count) {
                (0, count) => writeln!(out, "{}: {count}.", group.title),
                (listed, count) if listed == count => writeln!(out, "{} (all {count}):", group.title),
                (listed, count) => writeln!(out, "{} ({listed} of {count}):", group.title),
            };
            shown.iter().for_each(|landmark| _ = writeln!(out, "{}: {}", landmark.line, landmark.text));
            bytes = bytes.saturating_sub(out.len() - start);
        }
    }
}

/// The first `most` numbered lines that are not blank and fit in so many bytes. The very first is clipped to fit.
fn within<'t>(lines: impl Iterator<Item = (usize, &'t str)>, most: usize, mut bytes: usize) -> Vec<(usize, String)> {
    let mut kept = Vec::new();
    for (number, line) in lines.filter(|(_, line)| !line.trim().is_empty()).take(most) {
        let start = &line[..line.floor_char_boundary(LINE_CHARS * 8)];
        // The padding of an aligned table would use up the line.
        let squeezed = without_codes(start).split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
        let shown = printable(&squeezed, if kept.is_empty() { LINE_CHARS.min(bytes) } else { LINE_CHARS });
        if shown.len() > bytes && !kept.is_empty() {
            break;
        }
        bytes = bytes.saturating_sub(shown.len());
        kept.push((number, shown));
    }
    kept
}

fn write_lines(title: &str, lines: &[(usize, String)], out: &mut String) {
    if !lines.is_empty() {
        let _ = writeln!(out, "{title}:");
        lines.iter().for_each(|(number, line)| _ = writeln!(out, "{number}: {line}"));
    }
}
