//! Draws a symbol with block characters or terminal colours.

use super::grid::Grid;

const RESET: &str = "\x1b[0m";

/// Whether a module is dark, counting from the corner of a margin around the symbol.
fn is_dark(modules: &Grid, margin: usize, x: usize, y: usize) -> bool {
    x >= margin && y >= margin && modules.is_dark(x - margin, y - margin)
}

fn half_blocks(upper: bool, lower: bool) -> char {
    match (upper, lower) {
        (false, false) => ' ',
        (false, true) => '▄',
        (true, false) => '▀',
        (true, true) => '█',
    }
}

/// Two rows of modules a line. Only without a margin does the last line end in a newline.
pub fn blocks(modules: &Grid, margin: usize, inverted: bool) -> String {
    let side = modules.size() + 2 * margin;
    let inked = |x, y| is_dark(modules, margin, x, y) != inverted;
    let mut text = String::new();
    for y in (0..side).step_by(2) {
        text.extend((0..side).map(|x| half_blocks(inked(x, y), inked(x, y + 1))));
        text.push('\n');
    }
    if margin > 0 {
        text.pop();
    }
    text
}

/// Two coloured spaces a module, inside a border of one module.
pub fn terminal(modules: &Grid) -> String {
    let side = modules.size() + 2;
    let mut text = String::new();
    for y in 0..side {
        for x in 0..side {
            let background = if is_dark(modules, 1, x, y) { "\x1b[40m" } else { "\x1b[47m" };
            text.extend([background, "  ", RESET]);
        }
        text.push('\n');
    }
    text
}

/// Two rows of modules a line in set colours, inside a border of one module.
pub fn small_terminal(modules: &Grid, inverted: bool) -> String {
    let (colors, border_as_ink) =
        if inverted { ("\x1b[40m\x1b[37m", "\x1b[30m") } else { ("\x1b[47m\x1b[30m", "\x1b[37m") };
    let side = modules.size() + 2;
    let mut text = String::from(colors);
    for y in (0..side - 1).step_by(2) {
        let cell = |x| half_blocks(is_dark(modules, 1, x, y), is_dark(modules, 1, x, y + 1));
        text.extend((0..side).map(cell));
        text.extend([RESET, "\n", colors]);
    }
    // The side is odd, so the bottom border is half a line, over the terminal's own background.
    (0..side).for_each(|_| text.extend([RESET, border_as_ink, "▀", colors]));
    text.extend([RESET, "\n", colors, RESET]);
    text
}
