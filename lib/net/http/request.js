'use strict';

const { PushDevice } = require('../../io/devices/push.js');

/** @import { Connection } from './connection.js' */
/** @import { Exchange } from './exchange.js' */

/** @param {string} line */
function toHeader(line) {
  const colon = line.indexOf(':');
  // `trim` would also take a no-break space, which is a byte of the value.
  let [start, end] = [colon + 1, line.length];
  while (start < end && line[start] <= ' ') start++;
  while (start < end && line[end - 1] <= ' ') end--;
  return { name: line.slice(0, colon), value: line.slice(start, end) };
}

/** A request's head, and its body as a push source. */
class Request extends PushDevice {
  /** @type {{ name: string, value: string }[] | undefined} */
  #headers;
  #exchange;
  #head;

  /**
   * @param {Connection} connection
   * @param {Exchange} exchange
   * @param {string} head `method target version` and the header lines, each ending in a line feed.
   */
  constructor(connection, exchange, head) {
    super(exchange.source);
    this.#exchange = exchange;
    this.#head = head;
    const afterMethod = head.indexOf(' ');
    const afterUrl = head.indexOf(' ', afterMethod + 1);
    this.connection = connection;
    this.method = head.slice(0, afterMethod);
    this.url = head.slice(afterMethod + 1, afterUrl);
    this.version = head.slice(afterUrl + 1, afterUrl + 4);
  }

  get headers() {
    this.#headers ??= this.#head.split('\n').slice(1, -1).map(toHeader);
    return this.#headers;
  }

  resume() {
    const promise = super.resume();
    this.#exchange.flow(this.state === 'resumed');
    return promise;
  }

  reset() {
    return this.pause();
  }

  async close() {
    return this;
  }
}

module.exports = { Request };
