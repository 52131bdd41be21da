'use strict';

const { misuse } = require('../errors.js');

/**
 * Catches `app.use(Nexus.metrics)` for `app.use(Nexus.metrics())`, which would answer no request.
 * @param {string} name Of the function that makes a handler.
 * @param {any} argument Its first.
 */
function checkCalled(name, argument) {
  if (typeof argument?.httpVersion !== 'string') return;
  const message = `Nexus.${name} makes a handler, and is not one. Write Nexus.${name}()`;
  throw misuse(message);
}

module.exports = { checkCalled };
