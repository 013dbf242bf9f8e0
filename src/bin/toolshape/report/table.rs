//! The report on a terminal.

use super::figures::Report;
use crate::show::{self, change, count, counted};

/// The fields shown of each tool.
const FIELDS: usize = 3;

pub(super) fn tables(report: &Report) -> String {
    let tables = [report.calls(), report.sizes(), report.habits()];
    let mut sections: Vec<_> = tables.iter().filter(|table| !table.rows.is_empty()).map(ToString::to_string).collect();
    sections.extend(fields(report));
    if report.totals.calls > 0 {
        sections.extend(report.comparisons().map(|table| table.to_string()));
    }
    sections.push(totals(report).join("\n"));
    sections.join("\n\n")
}

fn fields(report: &Report) -> Option<String> {
    let rows = report.costly().flat_map(|tool| {
        tool.fields.iter().take(FIELDS).enumerate().map(|(index, field)| {
            let name = if index == 0 { show::name(&tool.name) } else { String::new() };
            [name, show::printable(&field.path, 70), format!("{:.0}%", 100.0 * field.share)]
        })
    });
    let rows: Vec<_> = rows.collect();
    (!rows.is_empty()).then(|| format!("Costliest fields\n{}", show::table(&["tool", "field", "share"], 2, rows)))
}

fn totals(report: &Report) -> Vec<String> {
    let totals = &report.totals;
    let mut lines = vec![
        format!(
            "Spent {} {}: {} on the first pages of {}, and {} on {}.",
            count(totals.spent),
            report.unit(),
            count(totals.first_pages),
            counted(totals.calls, "call"),
            count(totals.spent - totals.first_pages),
            counted(totals.further_calls, "further call"),
        ),
        format!(
            "That is {} against the originals ({}), and {} against minified JSON ({}).",
            change(totals.before, totals.spent),
            count(totals.before),
            change(totals.minified, totals.spent),
            count(totals.minified),
        ),
    ];
    lines.extend(totals.cost.as_ref().map(|money| {
        let [before, minified, spent] = money.spelled();
        format!("At {} a million tokens: {spent}, against {before} and {minified}.", money.price)
    }));
    lines.extend(totals.definitions.map(|tokens| {
        format!(
            "Definitions add {} tokens to each request; the server's own add {}.",
            count(tokens.after),
            count(tokens.before)
        )
    }));
    lines.extend(report.caveats());
    lines
}
