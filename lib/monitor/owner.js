'use strict';

const { routeAtHand } = require('./route-at-hand.js');
const { routeOf } = require('./route-pattern.js');

/** @import { RoutedRequest } from './route-pattern.js' */

/** A request, or all the code outside any, with its share of the event loop's current turn. */
class Owner {
  turn = -1;
  // A fraction from the start spares V8 a change of these fields' representation.
  start = 0.5;
  end = 0.5;
  held = 0.5;
  /** Whether the response has been sent. */
  isOver = false;
  #request;

  /** @param {RoutedRequest} [request] */
  constructor(request) {
    this.#request = request;
  }

  /** Keeps only what names the route, since a cached promise or a timer may keep its owner. */
  release() {
    const { app, baseUrl, method, originalUrl, route, url } = this.#request ?? {};
    this.#request = { app, baseUrl, method, originalUrl, route, url };
    this.isOver = true;
  }

  route() {
    return this.#request ? routeOf(this.#request) : null;
  }

  /** The same, as far as it can be told in an interrupt. */
  routeAtHand() {
    return this.#request ? routeAtHand(this.#request) : null;
  }
}

module.exports = { Owner };
