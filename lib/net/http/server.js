'use strict';

const { IdTable } = require('../../id-table.js');
const { Acceptor, SERVICE } = require('../acceptor.js');
const { readLimits } = require('../limits.js');
const { Connection } = require('./connection.js');
const { Exchange } = require('./exchange.js');

/** In the order in which `Limits::read` takes them. */
const HTTP_LIMITS = /** @type {const} */ ([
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
  const limits = readLimits(options, ['maxConnections', 'writeTimeout', ...HTTP_LIMITS]);
  /** @type {IdTable<Exchange>} Those whose response is not complete. */
  const open = new IdTable();
  return {
    settings: () => [
      limits.maxConnections,
      limits.writeTimeout,
      HTTP_LIMITS.map((name) => limits[name]),
    ],
    welcome([, number, , , head, hasBody], local) {
      const exchange = new Exchange(number, hasBody, open);
      exchange.end.local = local;
      return {
        device: new Connection(exchange, head),
        fail: () => exchange.fail(),
        served: () => exchange.served(),
      };
    },
    gone: (number) => open.get(number)?.gone(),
  };
}

class Server extends Acceptor {
  /** @param {import('../../../types/net.js').HTTP.ServerOptions} [options] */
  constructor(options) {
    super({ [SERVICE]: httpService(options) });
  }
}

module.exports = { Server };
