//! Scores a masked symbol, 64 modules at a time. The mask with the lowest score wins.
//!
//! The rules are those of the npm package `qrcode`, which differ a little from the standard's:
//!
//! 1. A run of five or more equal modules in a row or column costs its length less 2.
//! 2. A 2 × 2 block of equal modules costs 3.
//! 3. `10111010000` or its mirror image, wholly inside the symbol, costs 40.
//! 4. The share of dark modules costs `10 × |ceil(percent / 5) − 10|`.
//!
//! The grid is cut into vertical strips that fit a word. A pattern belongs to the strip in which
//! it starts, and strips overlap by enough for the longest pattern to end in the same word.

use super::grid::Grid;

const PATTERN: usize = 11;
const STRIP: usize = 64 - (PATTERN - 1);
const MAX_SIZE: usize = 177;

/// The score of `data` laid over `blank`.
pub fn score(data: &Grid, blank: &Grid) -> u32 {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt") {
        #[target_feature(enable = "avx2,popcnt")]
        fn wide(data: &Grid, blank: &Grid) -> u32 {
            add_up(data, blank)
        }
        // SAFETY: the processor has both features.
        return unsafe { wide(data, blank) };
    }
    add_up(data, blank)
}

/// Mostly counting bits, for which the oldest x86-64 has no instruction. It and its parts are inlined
/// so that they are compiled for the features of their caller.
#[inline(always)]
fn add_up(data: &Grid, blank: &Grid) -> u32 {
    let size = data.size();
    let (mut score, mut dark) = (0, 0);
    let mut buffer = [0; MAX_SIZE];
    let rows = &mut buffer[..size];
    for first in (0..size).step_by(STRIP) {
        for (row, (data, blank)) in rows.iter_mut().zip(data.strip(first).zip(blank.strip(first))) {
            *row = data ^ blank;
        }
        let columns = Columns(size - first);
        score += across(rows, columns) + down(rows, columns) + blocks(rows, columns);
        dark += rows.iter().map(|row| (row & columns.starts(1)).count_ones()).sum::<u32>();
    }
    let percent = f64::from(dark * 100) / (size * size) as f64;
    score + 10 * ((percent / 5.0).ceil() as u32).abs_diff(10)
}

/// The number of columns from a strip's left edge to the symbol's right edge.
#[derive(Clone, Copy)]
struct Columns(usize);

impl Columns {
    /// The columns of this strip at which a pattern `width` wide can start.
    fn starts(self, width: usize) -> u64 {
        (1 << (self.0 + 1).saturating_sub(width).min(STRIP)) - 1
    }
}

/// Rule 1, from the windows of five equal modules and those of six. A run of length n has n − 4 of
/// the first and n − 5 of the second, and 3(n − 4) − 2(n − 5) = n − 2.
#[inline(always)]
fn runs(fives: u64, sixes: u64) -> u32 {
    3 * fives.count_ones() - 2 * sixes.count_ones()
}

/// Marks where `count` modules are equal. `at(n)` gives the modules n steps along.
#[inline(always)]
fn equal(count: usize, at: impl Fn(usize) -> u64) -> u64 {
    !(1..count).fold(0, |differs, step| differs | (at(0) ^ at(step)))
}

/// Marks where a pattern of rule 3 starts.
#[inline(always)]
fn finders(at: impl Fn(usize) -> u64) -> u64 {
    let core = |n| at(n) & at(n + 2) & at(n + 3) & at(n + 4) & at(n + 6) & !(at(n + 1) | at(n + 5));
    let quiet = |n| !(at(n) | at(n + 1) | at(n + 2) | at(n + 3));
    core(0) & quiet(7) | quiet(0) & core(4)
}

#[inline(always)]
fn across(rows: &[u64], columns: Columns) -> u32 {
    let score = |&row: &u64| {
        let at = |step| row >> step;
        runs(equal(5, at) & columns.starts(5), equal(6, at) & columns.starts(6))
            + 40 * (finders(at) & columns.starts(PATTERN)).count_ones()
    };
    rows.iter().map(score).sum()
}

#[inline(always)]
fn down(rows: &[u64], columns: Columns) -> u32 {
    #[inline(always)]
    fn count<const N: usize>(rows: &[u64], own: u64, marks: impl Fn(&[u64]) -> u64) -> u32 {
        rows.windows(N).map(|window| (marks(window) & own).count_ones()).sum()
    }
    let own = columns.starts(1);
    3 * count::<5>(rows, own, |window| equal(5, |step| window[step]))
        - 2 * count::<6>(rows, own, |window| equal(6, |step| window[step]))
        + 40 * count::<PATTERN>(rows, own, |window| finders(|step| window[step]))
}

#[inline(always)]
fn blocks(rows: &[u64], columns: Columns) -> u32 {
    let corners = |pair: &[u64]| equal(4, |corner| pair[corner / 2] >> (corner % 2));
    3 * rows.windows(2).map(|pair| (corners(pair) & columns.starts(2)).count_ones()).sum::<u32>()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The four rules, a module at a time.
    fn plain_score(grid: &Grid) -> u32 {
        let size = grid.size();
        let mut score = 0;
        for fixed in 0..size {
            let row: Vec<u8> = (0..size).map(|x| grid.is_dark(x, fixed).into()).collect();
            let column: Vec<u8> = (0..size).map(|y| grid.is_dark(fixed, y).into()).collect();
            for line in [row, column] {
                let runs = line.chunk_by(|a, b| a == b).filter(|run| run.len() >= 5);
                score += runs.map(|run| run.len() - 2).sum::<usize>();
                let value = |window: &[u8]| window.iter().fold(0, |n, &bit| n * 2 + u32::from(bit));
                score +=
                    40 * line.windows(11).filter(|w| matches!(value(w), 0x5d0 | 0x05d)).count();
            }
        }
        for (x, y) in (1..size).flat_map(|x| (1..size).map(move |y| (x, y))) {
            let others = [(x - 1, y), (x, y - 1), (x - 1, y - 1)];
            if others.iter().all(|&(a, b)| grid.is_dark(a, b) == grid.is_dark(x, y)) {
                score += 3;
            }
        }
        let dark = grid.to_bytes().into_iter().map(usize::from).sum::<usize>();
        (score + 10 * (dark * 20).div_ceil(size * size).abs_diff(10)) as u32
    }

    proptest! {
        #![proptest_config(crate::seeded(120))]

        #[test]
        fn matches_the_rules_applied_plainly(
            version in 1..=40usize,
            threshold: u8,
            noise in prop::collection::vec(any::<u8>(), 4099),
        ) {
            let size = 17 + 4 * version;
            let grid = Grid::from_fn(size, |x, y| noise[(y * size + x) % 4099] < threshold);
            prop_assert_eq!(score(&grid, &Grid::new(size)), plain_score(&grid));
        }
    }
}
