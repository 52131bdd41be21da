'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { pipeline } = require('node:stream/promises');
const zlib = require('node:zlib');
const { IO } = require('../../lib/index.js');
const { interleave, mapValues } = require('../harness/measure.js');
const { ratio } = require('../harness/report.js');
const { timed } = require('../io/converters.js');
const { outputFiles, textFile } = require('../io/texts.js');

const LARGE = 2 ** 20;

module.exports = async () => {
  const input = textFile('ascii', 100);
  const [output] = outputFiles(1);
  const contenders = {
    'nexus-parallel': async () => {
      const stream = new IO.ReadableStream(new IO.FilePushDevice(input));
      stream.pushFilter(new IO.GzipFilter({ level: 6 }));
      await stream.pipe(new IO.FileSinkDevice(output));
    },
    'node:zlib': () =>
      pipeline(
        fs.createReadStream(input, { highWaterMark: LARGE }),
        zlib.createGzip({ level: 6, chunkSize: LARGE }),
        fs.createWriteStream(output, { highWaterMark: LARGE }),
      ),
  };

  const sizes = {};
  for (const [name, compress] of Object.entries(contenders)) {
    await compress();
    assert(zlib.gunzipSync(fs.readFileSync(output)).equals(fs.readFileSync(input)));
    sizes[name] = fs.statSync(output).size;
  }
  const samples = await interleave(
    mapValues(contenders, (compress) => async () => (await timed(compress, [output])).time),
    3,
  );
  const targets = [
    {
      label: 'Times as fast as node:zlib',
      value: ratio(samples['node:zlib'], samples['nexus-parallel']),
      atLeast: 1.7,
    },
    {
      label: 'Percent larger than its output',
      value: 100 * (sizes['nexus-parallel'] / sizes['node:zlib'] - 1),
      atMost: 2,
    },
  ];
  return [{ title: 'Milliseconds', samples, targets }];
};
