'use strict';

// Middleware often wraps `res.json`, `res.send` or `res.render`, to log, cache or lay out a reply.
// Such a wrapper cannot come along, and must not be bypassed. So the call goes to the main thread.

const { NexusError } = require('../../errors.js');
const { Packer } = require('../shared/packer.js');
const { Step } = require('../shared/protocol.js');
const { HEAVY } = require('../shared/weigh.js');

/** @import { Link } from './link.js' */
/** @import { Reply } from './reply.js' */

const FIX = "Move that middleware into the route's array, or put the route before it";

/**
 * @param {string} method
 * @param {unknown[]} args
 * @param {Link} link
 * @returns {unknown[]} The arguments as they can be sent.
 */
function checkArguments(method, args, link) {
  const packer = new Packer(link.linker, () => undefined);
  const subject = `Middleware wraps res.${method}, so a moved route has to call it on the main thread`;
  /** @type {unknown[]} */
  const packed = [];
  for (const [index, arg] of args.entries()) packer.put(arg, packed, index, `arguments[${index}]`);
  if (packer.gaps.length > 0) {
    const message = `${subject}, and ${packer.gaps[0][3]} cannot cross between threads. ${FIX}`;
    throw new NexusError('ERR_NEXUS_UNCLONEABLE', message);
  }
  // Text and bytes are as good as ready. It is rendering and serialising that were to be moved.
  if (method === 'render' || (packer.weight >= HEAVY && typeof args[0] === 'object'))
    link.take([
      Step.WARN,
      'NEXUS_ROUTE_WRAPPED',
      `${subject}, where it holds the event loop. ${FIX}`,
    ]);
  return packed;
}

/**
 * @param {any} response
 * @param {string[]} methods
 * @param {Reply} reply
 * @param {Link} link
 * @returns The methods to put on the response.
 */
function wrapAnswers(response, methods, reply, link) {
  /** @type {Record<string, Function>} */
  const wrappers = {};
  for (const method of methods) {
    wrappers[method] = (/** @type {unknown[]} */ ...args) => {
      // `flush` is compression's, and answers nothing.
      if (method === 'flush') return reply.call(method);
      if (reply.wrapped) {
        const message = `Middleware wraps res.${method}, so a moved route has to call it on the main thread, where the route's own middleware that wraps res.${reply.wrapped} would miss it. ${FIX}`;
        throw new NexusError('ERR_NEXUS_INVALID_STATE', message);
      }
      reply.handOver(method, checkArguments(method, args, link));
      return response;
    };
  }
  return wrappers;
}

module.exports = { wrapAnswers };
