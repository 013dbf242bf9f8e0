//! Tiles whose areas are the tokens of each tool, and inside it of each field.

use streemap::{Rect, squarify};

use crate::{report::figures::ToolReport, show};

const WIDTH: f64 = 1160.0;
const HEIGHT: f64 = 400.0;
/// A line of text, and a generous width of one of its characters.
const LINE: f64 = 17.0;
const CHARACTER: f64 = 7.3;

pub(super) struct Treemap {
    pub(super) width: f64,
    pub(super) height: f64,
    pub(super) tiles: Vec<Tile>,
}

pub(super) struct Tile {
    pub(super) place: Rect<f64>,
    /// Which tool's colour it has.
    pub(super) hue: usize,
    /// `tool`, `field` or `rest`.
    pub(super) class: &'static str,
    pub(super) tooltip: String,
    /// As much text as fits, with the height of each line.
    pub(super) lines: Vec<(f64, String)>,
}

impl Treemap {
    pub(super) fn of(tools: &[&ToolReport]) -> Self {
        let tools = tools.iter().enumerate().map(|(index, tool)| (tool.minified as f64, (index, tool)));
        let places = lay_out(Rect::from_size(WIDTH, HEIGHT), tools).into_iter();
        // The golden angle keeps the hues of neighbours apart.
        let tiles =
            places.flat_map(|(place, _, (index, tool))| tiles(tool, inset(place, 2.0), (217 + 137 * index) % 360));
        Self { width: WIDTH, height: HEIGHT, tiles: tiles.collect() }
    }
}

/// The tool's name, if there is room, and its fields below.
fn tiles(tool: &ToolReport, place: Rect<f64>, hue: usize) -> Vec<Tile> {
    let name = show::name(&tool.name);
    let band = if place.h > 3.0 * LINE { LINE + 7.0 } else { 0.0 };
    let tile = |place, class, tooltip, lines: &[&str]| Tile {
        place: inset(place, 0.5),
        hue,
        class,
        tooltip,
        lines: fitted(place, lines),
    };
    let rest = 1.0 - tool.fields.iter().map(|field| field.share).sum::<f64>();
    let fields = tool.fields.iter().map(|field| (field.share, Some(&*field.path))).chain([(rest, None)]);
    let below = Rect { y: place.y + band, h: place.h - band, ..place };
    let fields = lay_out(below, fields).into_iter().map(|(place, share, path)| {
        let label = path.unwrap_or(if tool.fields.is_empty() { "no fields" } else { "the rest" });
        let percent = format!("{:.0}%", 100.0 * share);
        let tokens = show::count((share * tool.minified as f64) as usize);
        let tooltip = format!("{}\n{percent} of {name}, about {tokens} tokens", show::printable(label, 300));
        tile(place, if path.is_some() { "field" } else { "rest" }, tooltip, &[ending(label, room(place)), &percent])
    });
    fields.chain([tile(Rect { h: band, ..place }, "tool", name.clone(), &[&tool.name])]).collect()
}

/// The place of each item that is large enough to be seen.
fn lay_out<T>(bounds: Rect<f64>, items: impl Iterator<Item = (f64, T)>) -> Vec<(Rect<f64>, f64, T)> {
    let mut items: Vec<_> = items.map(|(size, item)| (bounds, size, item)).collect();
    let total: f64 = items.iter().map(|(_, size, _)| size).sum();
    items.retain(|(_, size, _)| size / total * bounds.w * bounds.h >= 4.0);
    items.sort_by(|(_, a, _), (_, b, _)| b.total_cmp(a));
    squarify(bounds, &mut items, |(_, size, _)| *size, |(place, ..), new| *place = new);
    items
}

fn inset(place: Rect<f64>, by: f64) -> Rect<f64> {
    Rect { x: place.x + by, y: place.y + by, w: (place.w - 2.0 * by).max(0.0), h: (place.h - 2.0 * by).max(0.0) }
}

/// The characters that fit across a tile.
fn room(place: Rect<f64>) -> usize {
    ((place.w - 8.0) / CHARACTER) as usize
}

/// As many of a path's last steps as fit, and at least one.
fn ending(path: &str, room: usize) -> &str {
    let mut endings = path.match_indices('.').map(|(dot, _)| &path[dot + 1..]);
    endings.clone().find(|ending| ending.chars().count() <= room).or(endings.next_back()).unwrap_or(path)
}

fn fitted(place: Rect<f64>, lines: &[&str]) -> Vec<(f64, String)> {
    let lines = (1..).map(|number| f64::from(number) * LINE - 1.0).zip(lines);
    let fitting = lines.filter(|(height, _)| room(place) >= 3 && height + 6.0 <= place.h);
    fitting.map(|(height, line)| (height, show::printable(line, room(place)))).collect()
}
