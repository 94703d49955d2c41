//! HTML and SVG elements that the sections of the report share.

use html_escape::encode_text;

use crate::svg::{self, Svg};

/// The width of a drawing's plot area, in pixels.
pub const PLOT_WIDTH: usize = 960;
/// The width of the labels to the left of the plot area, in pixels.
pub const LABEL_WIDTH: f64 = 64.0;

pub fn render_paragraph(text: &str) -> String {
    format!("<p>{}</p>\n", encode_text(text))
}

pub fn render_table<const N: usize>(
    headings: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let render_row = |tag: &str, cells: [String; N]| {
        let cells = cells.map(|cell| format!("<{tag}>{}</{tag}>", encode_text(&cell)));
        format!("<tr>{}</tr>\n", cells.concat())
    };
    let body: String = rows.into_iter().map(|cells| render_row("td", cells)).collect();
    format!("<table>\n{}{body}</table>\n", render_row("th", headings.map(str::to_owned)))
}

/// Draws `cells` as a horizontal strip of width [`PLOT_WIDTH`]. Each cell is a series index that
/// selects its colour, or `None` for no fill.
pub fn draw_strip(svg: &mut Svg, y: f64, height: f64, cells: &[Option<usize>]) {
    let (cell_width, mut x) = (PLOT_WIDTH as f64 / cells.len() as f64, LABEL_WIDTH);
    for run in cells.chunk_by(|a, b| a == b) {
        let width = cell_width * run.len() as f64;
        run[0].iter().for_each(|&series| {
            svg.draw_rect([x, y, width, height], svg::get_series_colour(series), "")
        });
        x += width;
    }
}
