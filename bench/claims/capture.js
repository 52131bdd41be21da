'use strict';

// What capture and the copying of arguments cost the main thread. All figures but those of the rows
// are from fresh processes.
//
// Why targets are missed: making the first task loads the parser and the pool, and a `run` that comes
// first pays for that in its call. A closure needs the inspector at least once.

const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const Nexus = require('../../lib/index.js');
const { interleave, median } = require('../harness/measure.js');
const { ratio } = require('../harness/report.js');

/** Each sample is from a fresh process. */
function sample(...args) {
  const file = require.resolve('../workers/capture.js');
  return async () => Number(execFileSync(process.execPath, [file, ...args.map(String)]));
}

async function rowsTable() {
  const rows = Array.from({ length: 20_000 }, (_, id) => ({
    id,
    name: `customer ${id}`,
    email: `customer${id}@example.com`,
    balance: id * 1.25,
    active: id % 2 === 0,
  }));
  assert.deepEqual(await Nexus.run((list) => list, rows), structuredClone(rows));
  const count = Nexus.task((list) => list.length);
  const timed = (send) => async () => {
    const { port1 } = new MessageChannel();
    const start = performance.now();
    const pending = send(port1);
    const time = performance.now() - start;
    port1.close();
    await pending;
    return time;
  };
  const contenders = {
    'nexus-parallel': timed(() => count(rows)),
    postMessage: timed((port) => port.postMessage(rows)),
  };
  const samples = await interleave(contenders, 41);
  const value = ratio(samples['nexus-parallel'], samples.postMessage);
  const targets = [{ label: "Times `postMessage`'s", value, atMost: 1, rival: 'postMessage' }];
  return { title: 'Milliseconds to send 2 MB of plain rows', samples, targets };
}

module.exports = async () => {
  const stalls = await interleave(
    {
      'nexus-parallel, a task made at start-up': sample('task'),
      'nexus-parallel, the same with `context` and 2,500 ES modules': sample('context', 2500),
      'nexus-parallel, `run` as the first use': sample('run'),
    },
    3,
  );
  const closures = await interleave(
    {
      'nexus-parallel': sample('closure'),
      'The inspector alone, for one function': sample('inspector'),
    },
    3,
  );
  const growth = await interleave(
    {
      '15 functions': sample('functions', 15),
      '150 functions': sample('functions', 150),
      '50 modules': sample('modules', 50),
      '500 modules': sample('modules', 500),
    },
    3,
  );
  const [task, context, run] = Object.keys(stalls);
  const stall = (label, ours, atMost) => ({ label, value: median(stalls[ours]), atMost, ours });
  const tenfold = (label, ours, rival) => {
    return { label, value: ratio(growth[ours], growth[rival]), atMost: 15, ours, rival };
  };
  const closure = { label: 'Microseconds', value: median(closures['nexus-parallel']), atMost: 265 };
  return [
    {
      title: 'Longest stall of a first call, in milliseconds',
      samples: stalls,
      targets: [
        stall('A task', task, 25),
        stall('With `context`', context, 140),
        stall('`run`', run, 25),
      ],
    },
    {
      title: 'Microseconds for one more closure with a helper',
      samples: closures,
      targets: [{ ...closure, rival: 'The inspector alone, for one function' }],
    },
    {
      title: 'Milliseconds to capture',
      samples: growth,
      targets: [
        tenfold('Ten times the functions', '150 functions', '15 functions'),
        tenfold('Ten times the modules', '500 modules', '50 modules'),
      ],
    },
    await rowsTable(),
  ];
};
