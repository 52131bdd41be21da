//! Splits a text into numeric, alphanumeric, byte and kanji segments.
//!
//! Several splits are often equally short, and each gives a different symbol. The prices and the
//! tie-breaks here are those that lead to the same split as the npm package `qrcode`.

use std::collections::BTreeMap;

use qrcode::Version;
use qrcode::types::Mode;
use serde::Deserialize;

use crate::args::Data;
use crate::error::{Error, Result};

/// The characters that may use kanji mode, with their Shift JIS codes.
pub type KanjiCodes = BTreeMap<char, u16>;

const MODES: [Mode; 4] = [Mode::Numeric, Mode::Alphanumeric, Mode::Byte, Mode::Kanji];

/// Data in one mode. Kanji is held as Shift JIS.
#[derive(Debug, PartialEq, Eq)]
pub struct Segment {
    pub mode: Mode,
    pub data: Vec<u8>,
}

#[derive(Deserialize)]
pub struct SegmentArgs {
    /// The mode's [`indicator`].
    mode: u8,
    bytes: Data,
}

impl Segment {
    pub fn new(args: SegmentArgs) -> Result<Self> {
        let mode = MODES.into_iter().find(|&mode| indicator(mode) == args.mode);
        Ok(Self { mode: mode.ok_or_else(|| Error::internal("bad QR mode"))?, data: args.bytes.0 })
    }

    /// The length that the segment's header states.
    pub fn length(&self) -> usize {
        if self.mode == Mode::Kanji { self.data.len() / 2 } else { self.data.len() }
    }
}

/// The four bits that open a segment of this mode.
pub fn indicator(mode: Mode) -> u8 {
    match mode {
        Mode::Numeric => 1,
        Mode::Alphanumeric => 2,
        Mode::Byte => 4,
        Mode::Kanji => 8,
    }
}

/// The size of a segment, header included.
pub fn bits(mode: Mode, length: usize, version: Version) -> usize {
    version.mode_bits_count() + mode.length_bits_count(version) + mode.data_bits_count(length)
}

/// A longest stretch of characters that share their densest mode.
pub struct Run<'a> {
    pub mode: Mode,
    /// In units of `mode`.
    pub length: usize,
    text: &'a str,
}

impl Run<'_> {
    /// The modes that can hold the run, densest first.
    fn modes(&self) -> &'static [Mode] {
        match self.mode {
            Mode::Numeric => &[Mode::Numeric, Mode::Alphanumeric, Mode::Byte],
            Mode::Alphanumeric => &[Mode::Alphanumeric, Mode::Byte],
            Mode::Kanji => &[Mode::Kanji, Mode::Byte],
            Mode::Byte => &[Mode::Byte],
        }
    }

    /// The bits that the run adds in `mode`, after a run in `previous`.
    fn price(&self, mode: Mode, previous: Option<Mode>, version: Version) -> usize {
        let length = if mode == Mode::Byte { self.text.len() } else { self.length };
        if previous != Some(mode) {
            bits(mode, length, version)
        } else if self.mode == Mode::Numeric && mode == Mode::Alphanumeric {
            // 5.5 bits a character. Digits that extend a segment round down, all else rounds up.
            length * 11 / 2
        } else {
            mode.data_bits_count(length)
        }
    }
}

/// Cuts a text wherever the densest mode changes.
pub fn runs<'a>(text: &'a str, kanji: &KanjiCodes) -> Vec<Run<'a>> {
    let densest = |character| match character {
        '0'..='9' => Mode::Numeric,
        'A'..='Z' | ' ' | '$' | '%' | '*' | '+' | '-' | '.' | '/' | ':' => Mode::Alphanumeric,
        _ if kanji.contains_key(&character) => Mode::Kanji,
        _ => Mode::Byte,
    };
    let mut runs = Vec::with_capacity(text.len().min(64));
    let mut rest = text;
    while let Some(mode) = rest.chars().next().map(densest) {
        let text;
        (text, rest) = rest.split_at(rest.find(|next| densest(next) != mode).unwrap_or(rest.len()));
        let length = if mode == Mode::Kanji { text.chars().count() } else { text.len() };
        runs.push(Run { mode, length, text });
    }
    runs
}

/// The cheapest way to encode the text up to some run, with that run in `mode`.
#[derive(Clone, Copy)]
struct Step {
    mode: Option<Mode>,
    cost: usize,
    /// The index of the step for the run before.
    parent: usize,
}

/// Gives each run a mode so that the whole is shortest, and joins neighbours of one mode.
pub fn merge(runs: &[Run], version: Version, kanji: &KanjiCodes) -> Vec<Segment> {
    let mut steps = Vec::with_capacity(1 + runs.len() * 3);
    steps.push(Step { mode: None, cost: 0, parent: 0 });
    // The steps of the latest run start here, best first: by cost, then by their parent's rank,
    // then densest mode first. Every tie goes to the better-ranked step.
    let mut latest = 0;
    for run in runs {
        let parents = latest..steps.len();
        latest = steps.len();
        for &mode in run.modes() {
            let ways = parents.clone().map(|parent| {
                let cost = steps[parent].cost + run.price(mode, steps[parent].mode, version);
                Step { mode: Some(mode), cost, parent }
            });
            let best = ways.min_by_key(|step| step.cost);
            steps.extend(best);
        }
        steps[latest..].sort_by_key(|step| (step.cost, step.parent));
    }

    let path = std::iter::successors(Some(steps[latest]), |step| Some(steps[step.parent]));
    let modes: Vec<Mode> = path.map_while(|step| step.mode).collect();
    let mut segments: Vec<Segment> = Vec::new();
    for (run, &mode) in runs.iter().zip(modes.iter().rev()) {
        if segments.last().is_none_or(|last| last.mode != mode) {
            segments.push(Segment { mode, data: Vec::with_capacity(64) });
        }
        let last = segments.len() - 1;
        let data = &mut segments[last].data;
        if mode == Mode::Kanji {
            data.extend(run.text.chars().flat_map(|character| kanji[&character].to_be_bytes()));
        } else {
            data.extend_from_slice(run.text.as_bytes());
        }
    }
    segments
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn split(text: &str, kanji: &KanjiCodes) -> Vec<Segment> {
        merge(&runs(text, kanji), Version::Normal(1), kanji)
    }

    #[test]
    fn mixes_modes_where_that_saves_bits() {
        let segments = split("ABCDE12345678?A1A", &KanjiCodes::new());
        let shape: Vec<_> = segments.iter().map(|part| (part.mode, part.length())).collect();
        assert_eq!(shape, [(Mode::Alphanumeric, 5), (Mode::Numeric, 8), (Mode::Byte, 4)]);
    }

    #[test]
    fn only_listed_characters_use_kanji_mode() {
        let kanji = KanjiCodes::from([('点', 0x935f)]);
        assert_eq!(split("点", &kanji), [Segment { mode: Mode::Kanji, data: vec![0x93, 0x5f] }]);
        assert_eq!(split("帅", &kanji), [Segment { mode: Mode::Byte, data: "帅".into() }]);
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn keeps_every_byte_and_never_loses_to_byte_mode(text in "([0-9]{1,9}|[A-Z:/]{1,9}|.){1,20}") {
            let segments = split(&text, &KanjiCodes::new());
            let joined: Vec<u8> = segments.iter().flat_map(|part| part.data.clone()).collect();
            prop_assert_eq!(joined, text.as_bytes());

            let version = Version::Normal(1);
            let size: usize = segments.iter().map(|s| bits(s.mode, s.length(), version)).sum();
            // Rounding digits down can underprice a segment by a bit.
            prop_assert!(size <= bits(Mode::Byte, text.len(), version) + segments.len());
        }
    }
}
