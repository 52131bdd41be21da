'use strict';

// 100 MB of text from file to file, at level 6. We and pigz compress on a thread a core, and pigz's
// time includes starting its process. node:zlib compresses a stream on one thread, and is given
// chunks of 1 MiB, so its CPU time is compared too. It needs pigz on the PATH.

const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const { pipeline } = require('node:stream/promises');
const zlib = require('node:zlib');
const { IO } = require('../../lib/index.js');
const { column, cpuTime, interleave, mapValues } = require('../harness/measure.js');
const { ratio } = require('../harness/report.js');
const { timed } = require('../io/converters.js');
const { outputFiles, textFile } = require('../io/texts.js');

const OURS = 'nexus-parallel';
const LARGE = 2 ** 20;
const THREADS = os.availableParallelism();

const contenders = {
  async [OURS](input, output) {
    const stream = new IO.ReadableStream(new IO.FilePushDevice(input));
    stream.pushFilter(new IO.GzipFilter({ level: 6 }));
    await stream.pipe(new IO.FileSinkDevice(output));
  },
  pigz(input, output) {
    const file = fs.openSync(output, 'w');
    const args = ['-6', '--processes', String(THREADS), '--stdout', input];
    const { error, status } = spawnSync('pigz', args, { stdio: ['ignore', file, 'inherit'] });
    fs.closeSync(file);
    if (error) throw new Error('This benchmark needs pigz on the PATH', { cause: error });
    assert.equal(status, 0);
  },
  'node:zlib': (input, output) =>
    pipeline(
      fs.createReadStream(input, { highWaterMark: LARGE }),
      zlib.createGzip({ level: 6, chunkSize: LARGE }),
      fs.createWriteStream(output, { highWaterMark: LARGE }),
    ),
};

module.exports = async () => {
  const input = textFile('ascii', 100);
  const [output] = outputFiles(1);
  const sizes = {};
  for (const [name, compress] of Object.entries(contenders)) {
    await compress(input, output);
    assert(zlib.gunzipSync(fs.readFileSync(output)).equals(fs.readFileSync(input)));
    sizes[name] = [fs.statSync(output).size / 1e6];
  }
  const measure = (compress) => async () => {
    const start = cpuTime();
    const { time } = await timed(() => compress(input, output), [output]);
    return { time, cpu: (cpuTime() - start) / 1000 };
  };
  const results = await interleave(mapValues(contenders, measure), 3);
  const time = column(results, 'time');
  // pigz is another process, whose CPU time is not counted in this one's.
  const { pigz: _, ...cpu } = column(results, 'cpu');

  const unequal = { rival: 'node:zlib', threads: `${THREADS} against 1` };
  const speed = (rival, atLeast) => ({
    label: `Times as fast as ${rival}`,
    rival,
    value: ratio(time[rival], time[OURS]),
    atLeast,
  });
  const cpuShare = {
    label: "Share of node:zlib's CPU time",
    value: ratio(cpu[OURS], cpu['node:zlib']),
    ...unequal,
  };
  const [smallest] = ['pigz', 'node:zlib'].sort((a, b) => sizes[a][0] - sizes[b][0]);
  const excess = {
    label: `Percent larger than the output of ${smallest}`,
    rival: smallest,
    value: 100 * (ratio(sizes[OURS], sizes[smallest]) - 1),
    atMost: 2,
  };
  return [
    {
      title: 'Milliseconds for 100 MB',
      samples: time,
      targets: [speed('pigz', 1), { ...speed('node:zlib', 1.7), ...unequal }],
    },
    { title: 'Milliseconds of CPU', samples: cpu, targets: [cpuShare] },
    { title: 'Megabytes of output', samples: sizes, targets: [excess] },
  ];
};
