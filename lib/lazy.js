'use strict';

/**
 * An object whose values are made at first use, so that `require()` stays quick.
 * @template {Record<string, () => unknown>} Makers
 * @param {Makers} makers
 * @returns {{ readonly [Name in keyof Makers]: ReturnType<Makers[Name]> }}
 */
function lazy(makers) {
  /** @type {any} */
  const object = {};
  for (const [name, make] of Object.entries(makers)) {
    /** @type {unknown} */
    let value;
    const get = () => {
      value ??= make();
      return value;
    };
    Object.defineProperty(object, name, { get, enumerable: true, configurable: true });
  }
  return object;
}

module.exports = { lazy };
