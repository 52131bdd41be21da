'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { interleave, mapValues, median } = require('../harness/measure.js');
const { POOL_AGAINST_MAIN } = require('../harness/report.js');
const { RIVALS, nexus, timed, warmMemory, writesAlone } = require('./converters.js');
const { outputFiles, textFile } = require('./texts.js');

const FILES = 4;

/**
 * Converts 100 MB to four files with every contender.
 * @param {{ kind: string, atOnce: number, rounds: number, atLeast: number, warm?: boolean }} work
 */
async function compare({ kind, atOnce, rounds, atLeast, warm = true }) {
  const input = textFile(kind, 100);
  const outputs = outputFiles(FILES * atOnce);
  const groups = Array.from({ length: atOnce }, (_, n) =>
    outputs.slice(n * FILES, (n + 1) * FILES),
  );
  const expected = Buffer.from(fs.readFileSync(input, 'utf8'), 'utf16le');
  const converters = { 'nexus-parallel': nexus, ...RIVALS };
  for (const convert of Object.values(converters)) {
    const check = async () => {
      await convert(input, groups[0]);
      for (const file of groups[0]) assert(fs.readFileSync(file).equals(expected));
    };
    await timed(check, groups[0]);
  }

  const runs = await interleave(
    mapValues(
      { ...converters, 'The writes alone': writesAlone(expected.length) },
      (convert) => async () => {
        if (warm) await warmMemory(expected.length, outputs);
        return timed(() => Promise.all(groups.map((files) => convert(input, files))), outputs);
      },
    ),
    rounds,
  );
  const [time, busy] = ['time', 'busy'].map((key) =>
    mapValues(runs, (list) => list.map((run) => run[key])),
  );
  const [rival] = Object.keys(RIVALS).sort((a, b) => median(time[a]) - median(time[b]));
  const value = median(time[rival]) / median(time['nexus-parallel']);
  const targets = [
    {
      label: 'Times as fast as the fastest rival',
      value,
      atLeast,
      rival,
      threads: POOL_AGAINST_MAIN,
    },
  ];
  return { table: { title: 'Milliseconds', samples: time, targets }, busy };
}

module.exports = { compare };
