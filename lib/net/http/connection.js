'use strict';

const { SocketDevice } = require('../socket.js');
const { Request } = require('./request.js');
const { Response } = require('./response.js');

/** One request's view of its socket. Reading it gives the request's body, and writing the response's. */
class Connection extends SocketDevice {
  /**
   * @param {import('./exchange.js').Exchange} exchange
   * @param {string} head
   */
  constructor(exchange, head) {
    super(exchange);
    exchange.connection = this;
    /** @type {Request} */
    this.request = new Request(this, exchange, head);
    /** @type {Response} */
    this.response = new Response(this, exchange);
  }
}

module.exports = { Connection };
