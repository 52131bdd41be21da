'use strict';

// The peak memory of a fresh process that is given 64 uploads at once and resizes them all to 720 px,
// with a thread a core. The files are those of the image benchmark.

const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { interleave, mapValues } = require('../harness/measure.js');
const { ratio } = require('../harness/report.js');
const { contenders } = require('../image/contenders.js');
const { uploads } = require('../image/uploads.js');

const PEAK_MEMORY = require.resolve('../image/peak-memory.js');
const THREADS = String(os.availableParallelism());

module.exports = async () => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'nexus-bench-'));
  process.on('exit', () => fs.rmSync(folder, { recursive: true }));
  const env = { ...process.env, UV_THREADPOOL_SIZE: THREADS };
  const tables = [];
  for (const [format, bytes] of Object.entries(await uploads())) {
    const file = path.join(folder, format);
    fs.writeFileSync(file, bytes);
    const peak = (_, name) => async () =>
      Number(execFileSync(process.execPath, [PEAK_MEMORY, name, THREADS, file], { env }));
    const samples = await interleave(mapValues(contenders, peak), 3);
    const value = ratio(samples['nexus-parallel'], samples.sharp);
    tables.push({
      title: `Peak MiB, 64 ${format.toUpperCase()}s of ${(bytes.length / 1e6).toFixed(1)} MB`,
      samples,
      targets: [{ label: "Peak over sharp's", rival: 'sharp', value, atMost: 1.5 }],
    });
  }
  return tables;
};
