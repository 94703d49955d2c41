//! Renders one channel's commands over time, with one track per bank.

use std::collections::BTreeMap;

use fimdram_arch::{Bank, CommandKind, TimedCommand};

use super::html::{LABEL_WIDTH, PLOT_WIDTH, draw_strip, render_paragraph};
use crate::svg::{self, GRID_COLOUR, LINE_HEIGHT, Svg, TEXT_COLOUR};

/// The length in cycles of the zoomed view, which resolves individual commands.
const ZOOMED_CYCLES: u64 = 480;
const TICK_COUNT: u64 = 8;

pub fn render_timeline(commands: &[TimedCommand]) -> String {
    let (Some(first), Some(last)) = (commands.first(), commands.last()) else {
        return render_paragraph("Channel 0 has no commands in the kernel.");
    };
    let (start, span) = (first.cycle.0, last.cycle.0 - first.cycle.0 + 1);
    let mut html = render_paragraph(
        "Channel 0 in the kernel, in cycles from its first command. Each bank has a thin line \
        for its rows and a thick one for its accesses. Outside SB mode, the banks of the first \
        unit stand for those of every unit.",
    );
    html += &draw_timeline(commands, start, span);
    if span > ZOOMED_CYCLES {
        html += &format!("<h3>The first {ZOOMED_CYCLES} cycles</h3>\n");
        html += &draw_timeline(commands, start, ZOOMED_CYCLES);
    }
    html
}

fn draw_timeline(commands: &[TimedCommand], start: u64, span: u64) -> String {
    let cell_count = span.min(PLOT_WIDTH as u64);
    // REF has no bank. If several commands map to one cell, the last is shown.
    let mut tracks: BTreeMap<Option<Bank>, [Vec<Option<usize>>; 2]> = BTreeMap::new();
    for TimedCommand { cycle, command } in
        commands.iter().take_while(|timed| timed.cycle.0 < start + span)
    {
        let track = tracks
            .entry(command.bank())
            .or_insert_with(|| [(); 2].map(|()| vec![None; cell_count as usize]));
        let is_thick = !matches!(command.kind(), CommandKind::Act | CommandKind::Pre);
        let cell = (cycle.0 - start) * cell_count / span;
        track[usize::from(is_thick)][cell as usize] = Some(command.kind() as usize);
    }

    let mut svg = Svg::default();
    let legend = CommandKind::ALL.map(|kind| (kind.name(), svg::get_series_colour(kind as usize)));
    let mut y = svg.draw_legend([LABEL_WIDTH, 0.0, PLOT_WIDTH as f64], legend) + 4.0;
    for (bank, [rows, accesses]) in &tracks {
        svg.draw_text(
            0.0,
            y + 2.0,
            TEXT_COLOUR,
            &bank.map_or("all".to_owned(), |bank| format!("bank {bank}")),
        );
        svg.draw_rect(
            [LABEL_WIDTH, y + LINE_HEIGHT + 4.0, PLOT_WIDTH as f64, 1.0],
            GRID_COLOUR,
            "",
        );
        draw_strip(&mut svg, y + 1.0, 6.0, rows);
        draw_strip(&mut svg, y + 8.0, 12.0, accesses);
        y += LINE_HEIGHT + 6.0;
    }
    for tick in 0..=TICK_COUNT {
        let (x, label) = (
            LABEL_WIDTH + (tick * PLOT_WIDTH as u64 / TICK_COUNT) as f64,
            (tick * span / TICK_COUNT).to_string(),
        );
        svg.draw_rect([x, y, 1.0, 4.0], TEXT_COLOUR, "");
        svg.draw_text(x - svg::measure_text_width(&label) / 2.0, y + 4.0, TEXT_COLOUR, &label);
    }
    svg.into_markup("Commands by bank")
}
