'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { output, program } = require('../support/child.js');
const { linuxOnly } = require('../support/streams.js');

test("Rust's threads do not inherit the niceness of a worker", linuxOnly, async () => {
  const main = async () => {
    const { once } = require('node:events');
    const fs = require('node:fs');
    const { Worker } = require('node:worker_threads');
    const first = `const Nexus = require('./lib');
      require('./lib/native/addon.js').addon.lowerPriority(19);
      Nexus.configure({ priority: 0 });
      new Nexus.Net.TCP.Acceptor().bind('127.0.0.1', 0).listen();
      Nexus.hash('md5', '').then(() => require('node:worker_threads').parentPort.postMessage(0));`;
    await once(new Worker(first, { eval: true }), 'message');
    const differences = fs
      .readdirSync('/proc/self/task')
      .map((id) => /\((.*)\) (.*)/.exec(fs.readFileSync(`/proc/self/task/${id}/stat`)))
      .filter(([, name]) => /^nexus-(io|cpu)/.test(name))
      .map(([, , fields]) => fields.split(' ')[16] - require('node:os').getPriority());
    console.log(String([...new Set(differences)]));
    process.exit();
  };
  assert.equal(await output(process.execPath, program(main)), '0');
});
