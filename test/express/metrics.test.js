'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const express = require('express');
const Nexus = require('nexus-parallel');
const { listen } = require('../support/http.js');
const { spin } = require('../support/probes.js');

test('metrics are Prometheus text, with the stats and the loop delay', async (t) => {
  const url = await listen(t, express().get('/', Nexus.metrics()));
  await spin(20);
  await Nexus.qrcode.toDataURL('a'.repeat(3000)).catch(() => {});
  await sleep(30);
  for (const end = Date.now() + 120; Date.now() < end; );
  await sleep(30);

  const response = await fetch(url);
  assert.match(response.headers.get('content-type'), /^text\/plain; version=0\.0\.4/);
  const text = await response.text();
  assert(text.endsWith('\n'));
  const values = {};
  let family;
  for (const line of text.trimEnd().split('\n')) {
    if (line.startsWith('# HELP ')) continue;
    if (line.startsWith('#')) {
      family = /^# TYPE (\w+) (counter|gauge|summary|histogram)$/.exec(line)[1];
    } else {
      const [, name, value] = /^(\w+(?:\{.+\})?) ([\d.e-]+)$/.exec(line);
      assert(name.startsWith(family), line);
      values[name] = Number(value);
    }
  }
  assert.equal(values.nexus_threads, Nexus.stats().threads);
  assert.equal(values.nexus_tasks_completed_total, 1);
  assert.equal(values.nexus_tasks_failed_total, 1);
  assert.equal(values.nexus_task_run_seconds_count, 2);
  assert.equal(values['nexus_task_run_seconds{quantile="1"}'], Nexus.stats().run.max / 1000);
  assert(values['nexus_event_loop_delay_seconds{quantile="1"}'] >= 0.1);
  assert(values.nexus_event_loop_delay_seconds_sum >= 0.1);
  assert(values.nexus_event_loop_delay_seconds_count >= 2);
});
