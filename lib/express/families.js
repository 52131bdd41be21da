'use strict';

// The metrics: their names, types and labels, and their samples in a reading.

const { BOUNDS } = require('../calls/series.js');

/** @import { Percentiles } from '../../index.js' */
/** @import { Histogram } from '../calls/series.js' */
/** @import { Overview } from '../serve/readings.js' */
/** @import { Reading, Series } from './reading.js' */
/** @typedef {Record<string, string>} Labels */
/** @typedef {{ suffix?: string, labels?: Labels, value: number }} Sample */

/**
 * @typedef {object} Family
 * @property {string} name
 * @property {'counter' | 'gauge' | 'summary' | 'histogram'} type
 * @property {string} help
 * @property {Sample[]} samples
 */

const OUTCOMES = /** @type {const} */ (['completed', 'failed', 'refused']);

/**
 * @param {string} name
 * @param {Family['type']} type
 * @param {string} help
 * @param {number | Sample[]} samples
 * @returns {Family}
 */
function family(name, type, help, samples) {
  const list = typeof samples === 'number' ? [{ value: samples }] : samples;
  return { name: `nexus_${name}`, type, help, samples: list };
}

/**
 * @param {Percentiles} percentiles In milliseconds.
 * @param {Series} series
 * @returns {Sample[]} In seconds.
 */
function summary({ p50, p95, p99, max }, { sum, count }) {
  const quantiles = [
    [0.5, p50],
    [0.95, p95],
    [0.99, p99],
    [1, max],
  ];
  return [
    ...quantiles.map(([quantile, value]) => ({
      labels: { quantile: String(quantile) },
      value: value / 1000,
    })),
    { suffix: '_sum', value: sum / 1000 },
    { suffix: '_count', value: count },
  ];
}

/**
 * @param {Labels} labels
 * @param {Histogram} histogram In milliseconds.
 * @returns {Sample[]} In seconds.
 */
function histogram(labels, { sum, buckets }) {
  let count = 0;
  const samples = buckets.map((inBucket, index) => {
    count += inBucket;
    const le = index < BOUNDS.length ? String(BOUNDS[index] / 1000) : '+Inf';
    return { suffix: '_bucket', labels: { ...labels, le }, value: count };
  });
  return [
    ...samples,
    { suffix: '_sum', labels, value: sum / 1000 },
    { suffix: '_count', labels, value: count },
  ];
}

/** @param {Reading} reading */
function totalFamilies({ stats, waited, ran, expectedWait, delay, delayed }) {
  const wait = summary(stats.wait, waited);
  const run = summary(stats.run, ran);
  return [
    family('threads', 'gauge', 'Pool threads started.', stats.threads),
    family('tasks_running', 'gauge', 'Tasks on a thread.', stats.running),
    family('tasks_queued', 'gauge', 'Tasks waiting for a thread.', stats.queued),
    family('tasks_completed_total', 'counter', 'Tasks that succeeded.', stats.completed),
    family('tasks_failed_total', 'counter', 'Tasks that failed or were aborted.', stats.failed),
    family('tasks_refused_total', 'counter', 'Tasks and requests turned away.', stats.refused),
    family('expected_wait_seconds', 'gauge', 'Wait that a new task faces.', expectedWait / 1000),
    family('task_wait_seconds', 'summary', 'Time that tasks spent in the queue.', wait),
    family('task_run_seconds', 'summary', 'Time that tasks spent on a thread.', run),
    family('event_loop_delay_seconds', 'summary', 'Event loop lateness.', summary(delay, delayed)),
  ];
}

/** @param {Reading} reading */
function labelledFamilies({ pools, calls, blocks }) {
  /** @param {'threads' | 'running' | 'queued'} key */
  const byPool = (key) =>
    pools.map((row) => ({ labels: { pool: row.labels[0] }, value: row[key] }));
  const tasks = calls.map((row) => ({
    ...row,
    labels: { pool: row.labels[0], task: row.labels[1] },
  }));
  /** @param {'wait' | 'run'} key */
  const byTask = (key) => tasks.flatMap((row) => histogram(row.labels, row[key]));
  const outcomes = tasks.flatMap((row) =>
    OUTCOMES.map((outcome) => ({ labels: { ...row.labels, outcome }, value: row[outcome] })),
  );
  const byRoute = blocks.flatMap(({ labels: [route], duration }) => histogram({ route }, duration));
  return [
    family('pool_threads', 'gauge', 'Threads started, by pool.', byPool('threads')),
    family('pool_calls_running', 'gauge', 'Calls on a thread, by pool.', byPool('running')),
    family('pool_calls_queued', 'gauge', 'Calls that wait, by pool.', byPool('queued')),
    family('calls_total', 'counter', 'Calls that ended or were turned away.', outcomes),
    family('call_wait_seconds', 'histogram', 'Time that calls spent in the queue.', byTask('wait')),
    family('call_run_seconds', 'histogram', 'Time that calls spent on a thread.', byTask('run')),
    family('event_loop_block_seconds', 'histogram', 'Blocks that the monitor saw.', byRoute),
  ];
}

/** @param {Reading} reading */
function familiesOf(reading) {
  return [...totalFamilies(reading), ...labelledFamilies(reading)];
}

/** @param {Overview} overview Of all the instances of `Nexus.serve`. */
function familiesOfAll({ total, instances, restarts }) {
  return [
    ...familiesOf(total),
    family('instances', 'gauge', 'Instances that take connections.', instances),
    family('instance_restarts_total', 'counter', 'Instances that were lost.', restarts),
    family('connections', 'gauge', 'Open connections.', total.connections),
    family('requests_total', 'counter', 'Requests received.', total.requests),
  ];
}

module.exports = { familiesOf, familiesOfAll };
