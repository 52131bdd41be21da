'use strict';

// Calls that give a result back, written on BullMQ alone.

const { Queue, QueueEvents } = require('bullmq');
const { launch } = require('../../test/support/redis.js');

let queues = 0;

async function startQueue(connection, name, concurrency) {
  const args = [
    require.resolve('./bare-worker.js'),
    JSON.stringify(connection),
    name,
    String(concurrency),
  ];
  await launch(process.execPath, args, /Ready/);
  const options = { connection };
  const [queue, events] = [new Queue(name, options), new QueueEvents(name, options)];
  await events.waitUntilReady();
  return { queue: queue.setMaxListeners(0), events: events.setMaxListeners(0) };
}

/** BullMQ's own way. It looks the job up, so the latest ones have to be kept. */
async function byWaiting(connection, concurrency) {
  const { queue, events } = await startQueue(connection, 'waiting', concurrency);
  return async (value) =>
    (await queue.add('echo', value, { removeOnComplete: 1000 })).waitUntilFinished(events);
}

/** The least that will do: one listener, and no care for errors or lost jobs. */
async function byListening(connection, concurrency) {
  const { queue, events } = await startQueue(connection, `listening-${++queues}`, concurrency);
  const waiting = new Map();
  let count = 0;
  events.on('completed', ({ jobId, returnvalue }) => {
    waiting.get(jobId)(returnvalue);
    waiting.delete(jobId);
  });
  return (value) =>
    new Promise((resolve, reject) => {
      const jobId = `job-${++count}`;
      waiting.set(jobId, resolve);
      queue.add('echo', value, { jobId, removeOnComplete: true }).catch(reject);
    });
}

module.exports = { byListening, byWaiting };
