//! CSV and TSV, as spreadsheets and databases save them.

use csv::{Reader, ReaderBuilder, StringRecord, Trim};

use super::{ColumnNames, Source, Syntax};
use crate::{json, lazy_regex::regex};

const SEPARATORS: [u8; 4] = *b"\t,;|";
/// The start of a text decides whether it is a table.
const SAMPLED_BYTES: usize = 32 << 10;
const SAMPLED_ROWS: usize = 50;
const TITLE_LINES: usize = 5;
/// At least this share of the sampled rows must be as long as the header.
const REGULAR_ROWS: f64 = 0.9;
/// A cell with more words than this is a sentence, unless other cells of the header are shorter.
const WORDS_IN_A_NAME: usize = 4;

impl Source {
    /// An array with an array for each row, and the first row as its header.
    pub(super) fn delimited(text: &str) -> Option<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let text = text.trim_end().strip_suffix("```").unwrap_or(text);
        // A title, a fence or Excel's line `sep=;` may stand above the header.
        let line_ends = text.match_indices('\n').map(|(end, _)| end + 1).take(TITLE_LINES);
        let (title, punctuation, names) = [0].into_iter().chain(line_ends).find_map(|start| {
            let (title, table) = text.split_at(start);
            let (punctuation, names) = widest_header(table)?;
            let is_row = |line: &str| {
                line.split(char::from(punctuation.separator)).filter(|cell| !cell.is_empty()).count() >= names.len()
            };
            (!title.lines().any(is_row)).then_some((title, punctuation, names))
        })?;
        let text = &text[title.len()..];
        // In `a, b, c`, the spaces belong to the separator.
        let punctuation =
            Punctuation { is_padded: names.iter().skip(1).all(|name| name.starts_with(' ')), ..punctuation };

        // The first rows nearly always tell which columns hold numbers. Where a later one differs, all is written again.
        let mut are_numbers = Vec::new();
        rows_as_json(text, punctuation, SAMPLED_ROWS, &mut are_numbers)?;
        let guess = are_numbers.clone();
        let mut json = rows_as_json(text, punctuation, usize::MAX, &mut are_numbers)?;
        if are_numbers != guess {
            drop(json);
            json = rows_as_json(text, punctuation, usize::MAX, &mut are_numbers)?;
        }

        let syntax = Syntax::Delimited(if punctuation.separator == b'\t' { "TSV" } else { "CSV" });
        let source = Self::of_draft(String::from_utf8(json).ok()?.into(), syntax)?;
        let names = (0..are_numbers.len().max(names.len())).map(|column| names.get(column).unwrap_or_default());
        let header = Some(ColumnNames::new(source.root(), syntax, names));
        let other_text = regex!(r"(?m)^(?:```|sep=).*").replace_all(title, "").trim().to_owned();
        Some(Self { header, other_text, ..source })
    }
}

/// The punctuation in which the first row of `text` names the most columns, and that row.
fn widest_header(text: &str) -> Option<(Punctuation, StringRecord)> {
    if text.starts_with(['{', '[', '<', '|', '#']) {
        return None;
    }
    let candidates = SEPARATORS.into_iter().filter_map(|separator| Punctuation::of(text, separator));
    candidates
        .filter_map(|punctuation| Some((punctuation, header(text, punctuation)?)))
        .max_by_key(|(_, names)| names.len())
}

/// How the cells of a text are told apart.
#[derive(Clone, Copy)]
struct Punctuation {
    separator: u8,
    has_quoting: bool,
    is_padded: bool,
}

impl Punctuation {
    /// `None` if a stray quote would swallow rows, which would then be missing from every count.
    fn of(text: &str, separator: u8) -> Option<Self> {
        text.lines().next()?.contains(char::from(separator)).then_some(())?;
        let mut faults = badly_quoted(text, separator);
        match separator {
            // TSV often has no quoting at all.
            b'\t' => Some(Self { separator, has_quoting: faults.next().is_none(), is_padded: false }),
            _ => (!faults.any(|cell| cell.contains('\n'))).then_some(Self {
                separator,
                has_quoting: true,
                is_padded: false,
            }),
        }
    }

    fn reader(self, text: &str) -> Reader<&[u8]> {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(self.separator).quoting(self.has_quoting).has_headers(false).flexible(true);
        builder.trim(if self.is_padded { Trim::All } else { Trim::None }).from_reader(text.as_bytes())
    }
}

/// The cells that start with a quote and do not end with its partner, each as far as a reader would take it.
fn badly_quoted(text: &str, separator: u8) -> impl Iterator<Item = &str> {
    let bytes = text.as_bytes();
    let is_edge = move |byte: Option<&u8>| byte.is_none_or(|byte| [separator, b'\r', b'\n'].contains(byte));
    let mut quotes = memchr::memchr_iter(b'"', bytes);
    std::iter::from_fn(move || {
        loop {
            let open = quotes.find(|quote| is_edge(bytes[..*quote].last()))?;
            let mut close = quotes.next();
            // Two quotes stand for one inside the cell.
            while close.is_some_and(|quote| bytes.get(quote + 1) == Some(&b'"')) {
                close = quotes.nth(1);
            }
            if !close.is_some_and(|quote| is_edge(bytes.get(quote + 1))) {
                return Some(&text[open..close.unwrap_or(text.len())]);
            }
        }
    })
}

fn is_blank(row: &StringRecord) -> bool {
    row.as_slice().trim_start().is_empty()
}

/// The first row, if it names the columns of the rows after it.
fn header(text: &str, punctuation: Punctuation) -> Option<StringRecord> {
    let sample = &text[..text.floor_char_boundary(SAMPLED_BYTES)];
    let rows = punctuation.reader(sample).into_records().map_while(Result::ok).filter(|row| !is_blank(row));
    let mut rows: Vec<_> = rows.take(SAMPLED_ROWS).collect();
    if sample.len() < text.len() && rows.len() > 2 {
        // The sample may end inside the last row.
        rows.pop();
    }
    let (header, rows) = rows.split_first()?;
    let regular = rows.iter().filter(|row| row.len() == header.len()).count();
    let is_table = !rows.is_empty()
        && regular as f64 >= REGULAR_ROWS * rows.len() as f64
        && names_columns(header)
        && !rows.iter().any(|row| is_like(row, header));
    is_table.then(|| header.clone())
}

fn names_columns(row: &StringRecord) -> bool {
    let is_name = |cell: &&str| {
        cell.starts_with(|first: char| first.is_alphabetic() || "_%#".contains(first))
            && cell.split(' ').nth(WORDS_IN_A_NAME).is_none()
            && !cell.contains(['=', '{', '"'])
            && cell.contains('(') == cell.contains(')')
    };
    // Years may name columns too, but a row that starts with a number is data.
    let is_year = |cell: &&str| cell.starts_with(|first: char| first.is_ascii_digit());
    let mut cells = row.iter().map(str::trim).filter(|cell| !cell.is_empty());
    let Some(first) = cells.next() else { return false };
    let others: Vec<_> = cells.collect();
    let named = others.iter().filter(|cell| is_name(cell) || is_year(cell)).count();
    is_name(&first) && named > 0 && (named + 1) * 2 > others.len()
}

/// Whether the rows differ only in their numbers, as the lines of a log do.
fn is_like(row: &StringRecord, header: &StringRecord) -> bool {
    fn words(row: &StringRecord) -> impl Iterator<Item = u8> {
        row.get(0).unwrap_or_default().bytes().filter(|byte| !byte.is_ascii_digit())
    }
    row.get(0) != header.get(0) && words(header).count() < header[0].len() && words(row).eq(words(header))
}

/// The first `most_rows` after the header, as an array of arrays.
///
/// A column holds numbers while all its cells are empty or spelled as JSON numbers, so `00012` makes its column text.
/// That is noted in `are_numbers`, and comes too late for the rows before it.
fn rows_as_json(
    text: &str,
    punctuation: Punctuation,
    most_rows: usize,
    are_numbers: &mut Vec<bool>,
) -> Option<Vec<u8>> {
    // Room that is never written costs nothing.
    let mut json = Vec::with_capacity(text.len() + text.len() / 2);
    let mut reader = punctuation.reader(text);
    let mut row = StringRecord::new();
    let mut rows_read = 0;
    json.push(b'[');
    while rows_read <= most_rows && reader.read_record(&mut row).ok()? {
        if is_blank(&row) {
            continue;
        }
        if rows_read > 0 {
            are_numbers.resize(are_numbers.len().max(row.len()), true);
            push_row(&row, are_numbers, &mut json);
        }
        rows_read += 1;
    }
    json.pop_if(|last| *last == b',');
    json.push(b']');
    Some(json)
}

fn push_row(row: &StringRecord, are_numbers: &mut [bool], json: &mut Vec<u8>) {
    json.push(b'[');
    for (cell, is_number) in row.iter().zip(are_numbers) {
        match is_number.then(|| cell.trim()) {
            Some("") => json.extend(b"null"),
            Some(number) if json::is_number(number) => json.extend(number.as_bytes()),
            _ => {
                *is_number = false;
                serde_json::to_writer(&mut *json, cell).expect("a string can be written to memory");
            }
        }
        json.push(b',');
    }
    json.pop_if(|last| *last == b',');
    json.extend(b"],");
}
