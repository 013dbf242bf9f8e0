//! Numbers and names, for people.

use std::fmt;

use comfy_table::{CellAlignment, LineStyle, TableStyle};
use indicatif::HumanCount;

/// So much is shown of the reason that a server gives for an error.
pub(crate) const REASON_CHARACTERS: usize = 500;

/// `12,345`
pub(crate) fn count(number: usize) -> String {
    HumanCount(number as u64).to_string()
}

/// `1 call`, `2 calls`
pub(crate) fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// `part` of `whole` as a percentage, which is `100%` or `0%` only if it is exactly that.
pub(crate) fn share(part: usize, whole: usize) -> String {
    let percent = 100.0 * part as f64 / whole.max(1) as f64;
    format!("{:.0}%", if 0 < part && part < whole { percent.clamp(1.0, 99.0) } else { percent })
}

/// `-42%`: how `new` differs from `old`.
pub(crate) fn change(old: usize, new: usize) -> String {
    let percent = 100.0 * (new as f64 - old as f64) / old.max(1) as f64;
    // Only nothing at all is a hundred percent less.
    let percent = if new > 0 { percent.max(-99.9) } else { percent };
    match old {
        _ if old == new => "0%".to_owned(),
        0 => "-".to_owned(),
        _ => format!("{percent:+.1}%"),
    }
}

/// A server's text with whatever could steer a terminal spelled out, and at most `length` characters of it.
pub(crate) fn printable(text: &str, length: usize) -> String {
    let mut shown = String::new();
    for character in text.chars().take(length) {
        match character {
            '\'' | '"' | '\\' => shown.push(character),
            _ => shown.extend(character.escape_debug()),
        }
    }
    shown + if text.chars().nth(length).is_some() { "…" } else { "" }
}

/// A tool's name, cut at the length that MCP allows.
pub(crate) fn name(tool: &str) -> String {
    printable(tool, 128)
}

/// A table as both the terminal and a page show it. Its first column is text.
pub(crate) struct Table {
    pub(crate) title: &'static str,
    pub(crate) header: &'static [&'static str],
    pub(crate) rows: Vec<Vec<String>>,
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}\n{}", self.title, table(self.header, 1, &self.rows))
    }
}

/// A table whose first `labels` columns are text, and the others numbers.
pub(crate) fn table<R: IntoIterator<Item: fmt::Display>>(
    header: &[&str],
    labels: usize,
    rows: impl IntoIterator<Item = R>,
) -> String {
    let mut table = comfy_table::Table::new();
    table.load_style(TableStyle::new().header_separator(LineStyle::none().fill('─'))).set_header(header);
    table.add_rows(rows.into_iter().map(|row| row.into_iter().map(|cell| cell.to_string()).collect::<Vec<_>>()));
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((if index == 0 { 0 } else { 2 }, 0));
        column.set_cell_alignment(if index < labels { CellAlignment::Left } else { CellAlignment::Right });
    }
    table.trim_fmt()
}

/// Reads a flag that is an amount or a percentage.
pub(crate) fn amount(text: &str) -> Result<f64, &'static str> {
    let amount = text.trim_end_matches('%').parse().ok().filter(|amount: &f64| amount.is_finite() && *amount >= 0.0);
    amount.ok_or("use a number of 0 or more, such as 2.5")
}
