'use strict';

// A plain BullMQ worker, which runs its jobs on the event loop: CONNECTION QUEUE CONCURRENCY.

const { Worker } = require('bullmq');
const { echo } = require('./tasks.js');

const [connection, queue, concurrency] = process.argv.slice(2);

new Worker(queue, async (job) => echo(job.data), {
  connection: JSON.parse(connection),
  concurrency: Number(concurrency),
})
  .waitUntilReady()
  .then(() => console.log('Ready'));
