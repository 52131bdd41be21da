//! A square of modules, a bit each.

use std::ops::Range;

/// Room for the 177 modules of version 40. Column `x` is bit `x % 64` of word `x / 64`.
type Row = [u64; 3];

/// Set bits are dark. Bits past `size` are always clear.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grid {
    rows: Vec<Row>,
}

impl Grid {
    /// A grid with no dark module.
    pub fn new(size: usize) -> Self {
        Self { rows: vec![Row::default(); size] }
    }

    /// A grid that is dark where `is_dark(x, y)`.
    pub fn from_fn(size: usize, is_dark: impl Fn(usize, usize) -> bool) -> Self {
        let mut grid = Self::new(size);
        for y in 0..size {
            (0..size).for_each(|x| grid.darken_if(x, y, is_dark(x, y)));
        }
        grid
    }

    /// The modules along one side.
    pub fn size(&self) -> usize {
        self.rows.len()
    }

    pub fn darken_if(&mut self, x: usize, y: usize, dark: bool) {
        self.rows[y][x / 64] |= u64::from(dark) << (x % 64);
    }

    /// Whether a module is dark. All around the grid it is light.
    pub fn is_dark(&self, x: usize, y: usize) -> bool {
        let word = self.rows.get(y).and_then(|row| row.get(x / 64));
        word.is_some_and(|word| word >> (x % 64) & 1 == 1)
    }

    /// The columns of each run of dark modules in a row, from the left.
    pub fn dark_runs(&self, y: usize) -> impl Iterator<Item = Range<usize>> {
        // A set bit marks a module that differs from its left neighbour. The last column of a row
        // is past any grid's size and so light, which makes the marks come in pairs.
        let [a, b, c] = self.rows[y];
        let mut changes = [a ^ a << 1, b ^ (b << 1 | a >> 63), c ^ (c << 1 | b >> 63)];
        let mut word = 0;
        let mut next_change = move || {
            while *changes.get(word)? == 0 {
                word += 1;
            }
            let x = word * 64 + changes[word].trailing_zeros() as usize;
            changes[word] &= changes[word] - 1;
            Some(x)
        };
        std::iter::from_fn(move || Some(next_change()?..next_change()?))
    }

    /// The 64 columns from `first` on, row by row.
    pub fn strip(&self, first: usize) -> impl Iterator<Item = u64> {
        self.rows.iter().map(move |row| {
            let next = row.get(first / 64 + 1).copied().unwrap_or(0);
            ((u128::from(next) << 64 | u128::from(row[first / 64])) >> (first % 64)) as u64
        })
    }

    /// Flips the modules that are dark in `other`.
    pub fn flip(&mut self, other: &Self) {
        let words = self.rows.as_flattened_mut().iter_mut();
        words.zip(other.rows.as_flattened()).for_each(|(word, other)| *word ^= other);
    }

    /// A byte a module, row by row.
    pub fn to_bytes(&self) -> Vec<u8> {
        let size = self.size();
        (0..size).flat_map(|y| (0..size).map(move |x| self.is_dark(x, y).into())).collect()
    }
}
