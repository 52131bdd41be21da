'use strict';

const { totals } = require('../calls/ledger.js');
const { expectedWait, stats } = require('../calls/stats.js');
const { checkCalled } = require('./check-called.js');
const { loopDelay } = require('./loop-delay.js');

/** @import { Percentiles } from '../../index.js' */
/** @import { Overview } from '../serve/readings.js' */
/** @typedef {[suffix: string, value: number]} Sample */
/** @typedef {{ sum: number, count: number }} Series */
/** @typedef {ReturnType<typeof read>} Reading */

/**
 * In an instance of `Nexus.serve`, `process` has a function under this key. It takes the way to read
 * this process, and gives the way to read all of them. The symbol is global because the app may
 * load another copy of this package than the one that serves it.
 */
const JOIN_INSTANCES = Symbol.for('nexus-parallel.joinInstances');

/**
 * Everything that the metrics show of this thread.
 * @param {Percentiles} delay
 */
function read(delay) {
  const { wait, run } = totals;
  return {
    stats: stats(),
    waited: { sum: wait.sum, count: wait.count },
    ran: { sum: run.sum, count: run.count },
    expectedWait: expectedWait(),
    delay,
  };
}

/**
 * @param {string} name
 * @param {'counter' | 'gauge' | 'summary'} type
 * @param {string} help
 * @param {number | Sample[]} samples
 */
function family(name, type, help, samples) {
  const list = typeof samples === 'number' ? [['', samples]] : samples;
  const lines = list.map(([suffix, value]) => `nexus_${name}${suffix} ${value}\n`);
  return `# HELP nexus_${name} ${help}\n# TYPE nexus_${name} ${type}\n${lines.join('')}`;
}

/**
 * @param {Percentiles} percentiles In milliseconds.
 * @param {Series} [series]
 * @returns {Sample[]} In seconds.
 */
function summary({ p50, p95, p99, max }, series) {
  /** @type {Sample[]} */
  const samples = [
    ['{quantile="0.5"}', p50 / 1000],
    ['{quantile="0.95"}', p95 / 1000],
    ['{quantile="0.99"}', p99 / 1000],
    ['{quantile="1"}', max / 1000],
  ];
  if (series) samples.push(['_sum', series.sum / 1000], ['_count', series.count]);
  return samples;
}

/** @param {Reading} reading */
function exposition({ stats: now, waited, ran, expectedWait, delay }) {
  const wait = summary(now.wait, waited);
  const run = summary(now.run, ran);
  return [
    family('threads', 'gauge', 'Pool threads started.', now.threads),
    family('tasks_running', 'gauge', 'Tasks on a thread.', now.running),
    family('tasks_queued', 'gauge', 'Tasks waiting for a thread.', now.queued),
    family('tasks_completed_total', 'counter', 'Tasks that succeeded.', now.completed),
    family('tasks_failed_total', 'counter', 'Tasks that failed or were aborted.', now.failed),
    family('tasks_refused_total', 'counter', 'Tasks and requests turned away.', now.refused),
    family('expected_wait_seconds', 'gauge', 'Wait that a new task faces.', expectedWait / 1000),
    family('task_wait_seconds', 'summary', 'Time that tasks spent in the queue.', wait),
    family('task_run_seconds', 'summary', 'Time that tasks spent on a thread.', run),
    family('event_loop_delay_seconds', 'summary', 'Event loop lateness.', summary(delay)),
  ].join('');
}

/** @param {Overview} overview */
function expositionOfAll({ total, instances, restarts }) {
  return [
    exposition(total),
    family('instances', 'gauge', 'Instances that take connections.', instances),
    family('instance_restarts_total', 'counter', 'Instances that were lost.', restarts),
    family('connections', 'gauge', 'Open connections.', total.connections),
    family('requests_total', 'counter', 'Requests received.', total.requests),
  ].join('');
}

/** @type {typeof import('../../index.js').metrics} */
function metrics(/** @type {unknown} */ given = undefined) {
  checkCalled('metrics', given);
  // Sample from now on, so that the first scrape has something to show.
  loopDelay();
  const readHere = () => read(loopDelay());
  /** @type {(() => Promise<Overview>) | undefined} */
  const readAll = Reflect.get(process, JOIN_INSTANCES)?.(readHere);
  return function nexusMetrics(_request, response) {
    response.setHeader('Content-Type', 'text/plain; version=0.0.4; charset=utf-8');
    response.setHeader('Cache-Control', 'no-store');
    if (!readAll) return void response.end(exposition(readHere()));
    readAll().then((overview) => {
      // A timeout middleware may have answered meanwhile.
      if (!response.writableEnded) response.end(expositionOfAll(overview));
    });
  };
}

module.exports = { JOIN_INSTANCES, metrics, read };
