'use strict';

// A made-up photograph: soft light, hard edges, texture at every scale, and a sensor's grain.

const sharp = require('sharp');

/** Numbers from 0 up to 1, the same for the same seed. */
function seededRandom(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

function scene(width, height, random) {
  const upTo = (most) => Math.round(random() * most);
  const stones = Array.from({ length: 160 }, () => {
    const place = `cx="${upTo(300)}" cy="${110 + upTo(90)}" rx="${1 + upTo(12)}" ry="${1 + upTo(6)}"`;
    return `<ellipse ${place} fill="hsl(${upTo(150)},${20 + upTo(50)}%,${15 + upTo(55)}%)"/>`;
  });
  return `<svg width="${width}" height="${height}" viewBox="0 0 300 200" preserveAspectRatio="none">
    <linearGradient id="sky" x2="0" y2="1">
      <stop stop-color="#2b5fa8"/><stop offset="0.6" stop-color="#f0c9a0"/>
    </linearGradient>
    <rect width="300" height="200" fill="url(#sky)"/>
    <circle cx="60" cy="40" r="18" fill="#ffe9a8"/>
    <path d="M0 120 70 80 120 105 210 45 300 110V200H0Z" fill="#4a5a48"/>${stones.join('')}
  </svg>`;
}

/** Gives a function that starts a sharp pipeline from the picture's pixels. */
async function photo(width, height) {
  const random = seededRandom(1);
  const drawing = sharp(Buffer.from(scene(width, height, random)));
  const pixels = await drawing.removeAlpha().raw().toBuffer();
  for (const [cell, strength] of [
    [48, 22],
    [12, 18],
    [3, 16],
    [1, 8],
  ]) {
    const raw = { width: Math.ceil(width / cell), height: Math.ceil(height / cell), channels: 1 };
    const noise = Uint8Array.from({ length: raw.width * raw.height }, () => random() * 256);
    const spread = sharp(noise, { raw }).resize(width, height, { fit: 'fill' });
    const texture = await spread.extractChannel(0).raw().toBuffer();
    const clamped = new Uint8ClampedArray(pixels.buffer, pixels.byteOffset, pixels.length);
    for (let at = 0; at < pixels.length; at++) {
      clamped[at] += ((texture[(at / 3) | 0] - 128) * strength) / 256;
    }
  }
  return () => sharp(pixels, { raw: { width, height, channels: 3 } });
}

module.exports = { photo, seededRandom };
