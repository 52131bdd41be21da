'use strict';

const assert = require('node:assert/strict');
const { psnr } = require('../../test/image/files.js');
const { interleave, mapValues } = require('../harness/measure.js');
const { ratio } = require('../harness/report.js');
const { contenders } = require('../image/contenders.js');
const { uploads } = require('../image/uploads.js');

module.exports = async () => {
  const { jpeg, png } = await uploads();
  const resizers = mapValues(contenders, (start) => start(1));
  const tables = [];
  for (const [job, file, width] of [
    ['6-megapixel JPEG to 720 px', jpeg, 720],
    ['6-megapixel JPEG to 200 px', jpeg, 200],
    ['2-megapixel PNG to 720 px', png, 720],
  ]) {
    const ours = await resizers['nexus-parallel'](file, width);
    const theirs = await resizers.sharp(file, width);
    assert((await psnr(ours, theirs)) >= 35);
    const timed = (resize) => async () => {
      const start = performance.now();
      await resize(file, width);
      return performance.now() - start;
    };
    const samples = await interleave(mapValues(resizers, timed), 40);
    const time = ratio(samples['nexus-parallel'], samples.sharp);
    const targets = [
      { label: "Time over sharp's", value: time, atMost: 1.25 },
      { label: "File size over sharp's", value: ours.length / theirs.length, atMost: 1.1 },
    ];
    tables.push({ title: `Milliseconds, ${job}`, samples, targets });
  }
  return tables;
};
