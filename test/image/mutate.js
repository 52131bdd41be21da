'use strict';

// node mutate.js [ROUNDS] [SEED]
// Cuts and changes valid files at random, and prints how often each outcome came.

const { image } = require('nexus-parallel');
const { encodings } = require('./files.js');
const { seededRandom } = require('./photo.js');

const [rounds = 200, seed = 1] = process.argv.slice(2).map(Number);
const random = seededRandom(seed);
const below = (limit) => Math.floor(random() * limit);
const oneOf = (...choices) => choices[below(choices.length)];

function mutate(file) {
  if (random() < 0.2) return file.subarray(0, below(file.length));
  const changed = Buffer.from(file);
  for (let count = 1 + below(4); count > 0; count--) {
    // Headers and profiles come first, and are where a change does most.
    changed[below(oneOf(64, 700, file.length))] = oneOf(0, 255, below(256), below(256));
  }
  return changed;
}

async function main() {
  const files = Object.entries(await encodings(67, 45));
  const outcomes = {};
  for (let round = 0; round < rounds; round++) {
    const calls = files.map(async ([name, file]) => {
      const options = { width: oneOf(5, 12, 20, 50), height: 4, maxPixels: 1e6 };
      const outcome = await image.resize(mutate(file), options).then(
        () => 'resized',
        ({ code, message }) => (code === 'ERR_NEXUS_INTERNAL' ? `${name}: ${message}` : code),
      );
      outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
    });
    await Promise.all(calls);
  }
  console.log(JSON.stringify(outcomes));
}

main();
