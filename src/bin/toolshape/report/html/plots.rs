//! Plots with a row for each tool. Their colours suit both themes, and the page's style sheet colours their text.

use plotters::{
    coord::{
        Shift,
        ranged1d::{AsRangedCoord, ValueFormatter},
        types::RangedCoordf64,
    },
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};

use crate::{report::figures::ToolReport, show};

const WIDTH: u32 = 560;
const ROW: u32 = 38;
const AXIS: u32 = 26;
const NAMES: u32 = 160;
const NAME_CHARACTERS: usize = 22;

/// `page.css` has the same colours for the legends.
const BEFORE: RGBColor = RGBColor(0x8b, 0x95, 0xa7);
const SPENT: RGBColor = RGBColor(0x3b, 0x82, 0xf6);
const OVER_BUDGET: RGBColor = RGBColor(0xf0, 0x7c, 0x28);

type Chart<'a, 'b, X> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<X, RangedCoordf64>>;

/// Bars for all of a tool's tokens: the originals, minified, and spent.
pub(super) fn totals(tools: &[&ToolReport]) -> anyhow::Result<String> {
    let longest = tools.iter().map(|tool| tool.before.total.max(tool.spent)).max().unwrap_or_default();
    plot(tools, 0.0..longest.max(10) as f64 * 1.16, |chart, tool, middle| {
        let bar = |tokens: usize, top: f64, colour: RGBAColor| {
            Rectangle::new([(0.0, middle + top), (tokens as f64, middle + top - 0.32)], colour.filled())
        };
        let bars = [
            bar(tool.before.total, 0.34, BEFORE.mix(0.4)),
            bar(tool.minified, 0.34, BEFORE.mix(1.0)),
            bar(tool.spent, -0.02, SPENT.mix(1.0)),
        ];
        chart.draw_series(bars)?;
        chart.draw_series([(tool.before.total, 0.18), (tool.spent, -0.18)].map(|(tokens, height)| {
            let label = Text::new(short(tokens as f64), (5, 0), text(13, HPos::Left));
            EmptyElement::at((tokens as f64, middle + height)) + label
        }))?;
        Ok(())
    })
}

/// A dot for each result's size, and a line for the tool's budget.
pub(super) fn sizes(tools: &[&ToolReport]) -> anyhow::Result<String> {
    let sizes = tools.iter().flat_map(|tool| tool.sizes.iter().chain([&tool.budget])).map(|size| *size.max(&1) as f64);
    let (least, most) = sizes.fold((100.0, 1000.0), |(least, most), size| (size.min(least), size.max(most)));
    plot(tools, (least / 1.5..most * 1.5).log_scale(), |chart, tool, middle| {
        chart.draw_series(tool.sizes.iter().enumerate().map(|(index, size)| {
            // Multiples of the golden ratio spread equal sizes evenly over the row.
            let height = ((0.5 + index as f64 * 0.618).fract() - 0.5) * 0.5;
            let colour = if *size > tool.budget { OVER_BUDGET } else { SPENT };
            Circle::new((*size.max(&1) as f64, middle + height), 3, colour.mix(0.65).filled())
        }))?;
        let ends = [-0.42, 0.42].map(|height| (tool.budget as f64, middle + height));
        chart.draw_series([PathElement::new(ends, BEFORE.stroke_width(3))])?;
        Ok(())
    })
}

/// Draws the axis and the names, and lets `row` draw each tool around the height of its name.
fn plot<X>(
    tools: &[&ToolReport],
    tokens: X,
    row: impl Fn(&mut Chart<X::CoordDescType>, &ToolReport, f64) -> anyhow::Result<()>,
) -> anyhow::Result<String>
where
    X: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
{
    let mut svg = String::new();
    let rows = tools.len().max(1);
    {
        let size = (WIDTH, ROW * rows as u32 + AXIS);
        let area: DrawingArea<_, Shift> = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        let mut chart = ChartBuilder::on(&area)
            .margin_left(NAMES)
            .margin_right(14)
            .x_label_area_size(AXIS)
            .build_cartesian_2d(tokens, 0.0..rows as f64)?;
        chart
            .configure_mesh()
            .disable_y_mesh()
            .x_labels(6)
            .x_label_formatter(&|tokens| short(*tokens))
            .x_label_style(("sans-serif", 14))
            .light_line_style(TRANSPARENT)
            .bold_line_style(BEFORE.mix(0.25))
            .axis_style(BEFORE.mix(0.5))
            .draw()?;
        for (index, tool) in tools.iter().enumerate() {
            let place = (NAMES as i32 - 10, (ROW * index as u32 + ROW / 2) as i32);
            area.draw_text(&show::printable(&tool.name, NAME_CHARACTERS), &text(15, HPos::Right), place)?;
            row(&mut chart, tool, (rows - index) as f64 - 0.5)?;
        }
        area.present()?;
    }
    Ok(svg)
}

fn text(size: u32, side: HPos) -> TextStyle<'static> {
    TextStyle::from(("sans-serif", size)).pos(Pos::new(side, VPos::Center))
}

/// `850`, `1.2k`, `34k`, `5.6M`
fn short(tokens: f64) -> String {
    let (unit, letter) =
        [(1e9, "G"), (1e6, "M"), (1e3, "k")].into_iter().find(|(unit, _)| tokens >= *unit).unwrap_or((1.0, ""));
    let decimals = usize::from(tokens / unit < 10.0);
    format!("{:.decimals$}", tokens / unit).trim_end_matches(".0").to_owned() + letter
}
