'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const Nexus = require('nexus-parallel');
const { listen } = require('../support/http.js');

for (const express of ['express4', 'express']) {
  for (const name of ['metrics', 'middleware']) {
    test(`Nexus.${name} without its parentheses names the mistake, on ${express}`, async (t) => {
      const app = require(express)()
        .use(Nexus[name])
        .use((error, _request, response, _next) => response.send(error.message));
      const response = await fetch(await listen(t, app));
      assert.match(await response.text(), new RegExp(`Write Nexus\\.${name}\\(\\)$`));
    });
  }
}
