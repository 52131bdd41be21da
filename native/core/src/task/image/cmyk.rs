//! The look of CMYK inks on paper, for a file that has no profile.
//!
//! Treating the inks as ideal filters gives garish colours. This is Neugebauer's model of a press,
//! with constants fitted by least squares to the colours that sharp gives for such files.

/// sRGB of each solid overprint. The bits of the index are C, M, Y and K, from the lowest. Some lie
/// outside the gamut.
const OVERPRINTS: [[i16; 3]; 16] = [
    [255, 255, 255],
    [-157, 156, 224],
    [229, 4, 130],
    [26, 16, 124],
    [260, 235, -17],
    [-101, 142, 48],
    [232, 9, 33],
    [22, 24, 40],
    [8, -4, 10],
    [13, 15, 24],
    [21, 8, 24],
    [-11, -13, 17],
    [13, 8, 20],
    [0, 4, 11],
    [13, -1, 10],
    [-12, -18, 13],
];

/// By ink and then by channel, the two terms of the curve by which a dot spreads.
const DOT_GAIN: [[(f32, f32); 3]; 4] = [
    [(-0.2, -0.51), (0.38, -0.2), (0.56, 0.2)],
    [(0.84, -0.45), (0.05, -0.74), (0.09, 0.19)],
    [(0.42, 0.51), (1.08, -1.3), (-0.1, -0.45)],
    [(0.16, -0.73), (0.15, -0.88), (0.17, -0.74)],
];

/// Converts one pixel, in which 255 stands for no ink.
pub fn to_srgb(inverted: [u8; 4]) -> [u8; 3] {
    let inks = inverted.map(|value| f32::from(!value) / 255.0);
    std::array::from_fn(|channel| {
        let mut mixes = OVERPRINTS.map(|colour| f32::from(colour[channel]));
        for (index, &ink) in inks.iter().enumerate().rev() {
            let (gain, slope) = DOT_GAIN[index][channel];
            let covered = ink + (gain + slope * ink) * ink * (1.0 - ink);
            let (without, with) = mixes.split_at_mut(1 << index);
            for (mix, inked) in without.iter_mut().zip(with) {
                *mix += covered * (*inked - *mix);
            }
        }
        (mixes[0] + 0.5) as u8
    })
}
