'use strict';

// What the tests of remote tasks have in common.

const fs = require('node:fs');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { Redis } = require('ioredis');
const { connect } = require('../../lib/remote/index.js');
const { fixture } = require('../support/child.js');
const { until } = require('../support/probes.js');
const { startRedis, startWorker } = require('../support/redis.js');
const { scratchFolder } = require('../support/scratch.js');

const MODULE = ['--module', `tasks=${fixture('remote/tasks.js')}`];

/** A Redis, and ways to make workers and callers for it. `end` stops them all. */
async function startSetting(settings) {
  const redis = await startRedis(settings);
  const endings = [() => redis.stop()];
  return {
    redis,
    async worker(...args) {
      const worker = await startWorker(['--redis', redis.url, ...MODULE, ...args]);
      endings.push(() => worker.stop());
      return worker;
    },
    connect(options) {
      const remote = connect({ connection: redis.url, ...options });
      endings.push(() => remote.close({ timeout: 0 }));
      return remote;
    },
    /** A plain client, to see what Redis holds. */
    inspect() {
      const client = new Redis(redis.url, { maxRetriesPerRequest: null }).on('error', () => {});
      endings.push(() => client.disconnect());
      return client;
    },
    async end() {
      for (const ending of endings.reverse()) await ending();
    },
  };
}

/** A setting that ends with a test. */
async function settingFor(t, settings) {
  const setting = await startSetting(settings);
  t.after(() => setting.end());
  return setting;
}

/** A file through which a test and a task in another process signal to each other. */
function noticeboard() {
  const file = path.join(scratchFolder({ notes: '' }), 'notes');
  const read = () => fs.readFileSync(file, 'utf8');
  return {
    file,
    read,
    write: (text) => fs.appendFileSync(file, text),
    shows: (text) => until(() => read().includes(text)),
  };
}

/** The commands that a Redis gets in a second, those that scripts make included. */
async function commandRate(redis) {
  const count = async () => Number(/commands_processed:(\d+)/.exec(await redis.command('INFO'))[1]);
  const [before, start] = [await count(), performance.now()];
  await sleep(1000);
  return ((await count()) - before) / ((performance.now() - start) / 1000);
}

module.exports = { MODULE, commandRate, noticeboard, settingFor, startSetting };
