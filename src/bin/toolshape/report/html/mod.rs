//! The report as one page, with no scripts and nothing to fetch.

mod plots;
mod treemap;

use askama::Template;

use self::treemap::Treemap;
use super::figures::Report;
use crate::show;

/// The plots show the costliest tools, and the tables all.
const PLOTTED_TOOLS: usize = 16;

#[derive(Template)]
#[template(path = "report/html/page.html")]
struct Page<'a> {
    report: &'a Report,
    plotted: usize,
    totals_plot: String,
    sizes_plot: String,
    treemap: Treemap,
}

pub(super) fn page(report: &Report) -> anyhow::Result<String> {
    let tools: Vec<_> = report.costly().take(PLOTTED_TOOLS).collect();
    let totals_plot = plots::totals(&tools)?;
    let sizes_plot = plots::sizes(&tools)?;
    Ok(Page { report, plotted: tools.len(), totals_plot, sizes_plot, treemap: Treemap::of(&tools) }.render()?)
}
