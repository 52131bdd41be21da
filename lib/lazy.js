'use strict';

// Loading at first use, so that `require()` stays quick.

/**
 * Gives an object properties that are made when they are first read, and are plain from then on.
 * @template {Record<string, () => unknown>} Makers
 * @param {Makers} makers
 * @param {any} [object]
 * @returns {{ readonly [Name in keyof Makers]: ReturnType<Makers[Name]> }}
 */
function lazy(makers, object = {}) {
  for (const [name, make] of Object.entries(makers)) {
    /** @param {unknown} value */
    const set = (value) => {
      Reflect.defineProperty(object, name, { value, writable: true });
      return value;
    };
    const get = () => set(make());
    Object.defineProperty(object, name, { get, set, enumerable: true, configurable: true });
  }
  return object;
}

/**
 * Stands in for a module's function. Unlike a getter, a test can replace it with a spy.
 * @template {string} Name
 * @template {Record<Name, (...args: any[]) => unknown>} Exports
 * @param {Name} name
 * @param {() => Exports} load
 * @returns {Exports[Name]}
 */
function lazyFunction(name, load) {
  /** @type {Exports[Name] | undefined} */
  let real;
  /** @type {any} */
  const standIn = (/** @type {unknown[]} */ ...args) => {
    real ??= load()[name];
    return real(...args);
  };
  return Object.defineProperty(standIn, 'name', { value: name });
}

module.exports = { lazy, lazyFunction };
