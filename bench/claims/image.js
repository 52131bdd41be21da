'use strict';

// One resize at a time on one thread, at quality 80, with sharp's cache off. The input is a generated
// photograph. The two results must agree to 35 dB PSNR, and ours may be at most 2% larger. On x86
// the JPEG targets hold only for an addon that was built with NASM, as the packed ones are.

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
  for (const [job, file, width, atMost] of [
    ['6-megapixel JPEG to 720 px', jpeg, 720, 0.9],
    ['6-megapixel JPEG to 200 px', jpeg, 200, 1.25],
    ['2-megapixel PNG to 720 px', png, 720, 1.25],
  ]) {
    const ours = await resizers['nexus-parallel'](file, width);
    const theirs = await resizers.sharp(file, width);
    assert((await psnr(ours, theirs)) >= 35);
    assert(ours.length <= 1.02 * theirs.length);
    const timed = (resize) => async () => {
      const start = performance.now();
      await resize(file, width);
      return performance.now() - start;
    };
    const samples = await interleave(mapValues(resizers, timed), 40);
    const time = ratio(samples['nexus-parallel'], samples.sharp);
    const targets = [{ label: "Time over sharp's", rival: 'sharp', value: time, atMost }];
    tables.push({ title: `Milliseconds, ${job}`, samples, targets });
  }
  return tables;
};
