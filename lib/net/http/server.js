'use strict';

const { IdTable } = require('../../id-table.js');
const { Acceptor, SERVICE } = require('../acceptor.js');
const { readLimits } = require('../limits.js');
const { Connection } = require('./connection.js');
const { Exchange } = require('./exchange.js');

const LIMITS = /** @type {const} */ ([
  'maxConnections',
  'writeTimeout',
  'maxHeaderSize',
  'maxBodySize',
  'headersTimeout',
  'requestTimeout',
  'keepAliveTimeout',
]);

/**
 * @param {unknown} options
 * @returns {import('../acceptor.js').Service}
 */
function httpService(options) {
  const { maxConnections, writeTimeout, ...http } = readLimits(options, LIMITS);
  /** @type {IdTable<Exchange>} Those whose response is not complete. */
  const open = new IdTable();
  return {
    limits: { maxConnections, writeTimeout, http },
    accept({ handle, head, hasBody }, local) {
      const exchange = new Exchange(handle, hasBody, open);
      exchange.handle.local = local;
      return {
        device: new Connection(exchange, head),
        fail: () => exchange.fail(),
        listenersDone: () => exchange.listenersDone(),
      };
    },
    aborted: (handle) => open.get(handle)?.aborted(),
  };
}

class Server extends Acceptor {
  /** @param {import('../../../types/net.js').HTTP.ServerOptions} [options] */
  constructor(options) {
    super({ [SERVICE]: httpService(options) });
  }
}

module.exports = { Server };
