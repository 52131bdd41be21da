'use strict';

// Objects that hide their state, but tell all the options from which they can be made again.

/** @typedef {[kind: string, args: string]} Remake The arguments of its constructor, as JSON. */

const INSTANTS = [Date.UTC(2001, 1, 3, 4, 5, 6, 7), Date.UTC(2024, 10, 23, 0, 45), 0];
const NUMBERS = [0, 1, 2, 5, -1.5, 0.012345, 1234.5678, 987_654_321];

/**
 * What each class of `Intl` gives for a few inputs. The options that an object reports do not always
 * make the same object, as with a month in Japanese, and this is how that shows.
 * @type {Record<string, (object: any) => unknown>}
 */
const SAMPLES = {
  Collator: () => 0,
  DateTimeFormat: (format) => INSTANTS.map((instant) => format.format(instant)),
  DisplayNames: () => 0,
  DurationFormat: (format) => format.format({ days: 1, hours: 2, seconds: 3, milliseconds: 4 }),
  ListFormat: () => 0,
  NumberFormat: (format) => NUMBERS.map((number) => format.format(number)),
  PluralRules: (rules) => NUMBERS.map((number) => rules.select(number)),
  RelativeTimeFormat: () => 0,
  Segmenter: () => 0,
};

/** A date format may report a part in another width than was asked for. */
const WIDTHS = {
  month: ['long', 'short', 'numeric', '2-digit'],
  day: ['numeric', '2-digit'],
  hour: ['numeric', '2-digit'],
};

/** @type {WeakMap<object, Remake | undefined>} */
const recipes = new WeakMap();

/**
 * @param {string} kind
 * @param {string} args
 */
function remake(kind, args) {
  const Class = Reflect.get(kind.startsWith('Text') ? globalThis : Intl, kind);
  return new Class(...JSON.parse(args));
}

/**
 * The options that may have made an object, the likeliest first.
 * @param {string} kind
 * @param {Record<string, unknown>} reported
 */
function candidates(kind, reported) {
  if (kind === 'NumberFormat') {
    // A compact format reports the digits that it chose, which are read otherwise when they are given.
    const chosen = /Digits$|^roundingPriority$/;
    return [
      reported,
      Object.fromEntries(Object.entries(reported).filter(([key]) => !chosen.test(key))),
    ];
  }
  if (kind !== 'DateTimeFormat') return [reported];
  // `hour12` overrides `hourCycle`, and says less.
  let all = [reported, { ...reported, hour12: undefined }];
  for (const [part, widths] of Object.entries(WIDTHS)) {
    if (part in reported)
      all = [...all, ...widths.flatMap((width) => all.map((each) => ({ ...each, [part]: width })))];
  }
  return all;
}

/**
 * @param {any} value
 * @param {string} kind
 * @returns {Remake | undefined}
 */
function intlRecipe(value, kind) {
  if (kind === 'Locale') return [kind, JSON.stringify([String(value)])];
  if (!Object.hasOwn(SAMPLES, kind)) return undefined;
  /** @param {any} object */
  const behaviour = (object) => JSON.stringify([object.resolvedOptions(), SAMPLES[kind](object)]);
  const expected = behaviour(value);
  const { locale, ...reported } = value.resolvedOptions();
  const args = candidates(kind, reported)
    .map((options) => JSON.stringify([locale, options]))
    .find((each) => behaviour(remake(kind, each)) === expected);
  return args ? [kind, args] : undefined;
}

/**
 * How to make an `Intl` object, a `TextEncoder` or a `TextDecoder` again.
 * @param {any} value
 * @returns {Remake | undefined} Nothing for any other object, a subclass's included.
 */
function recipeFor(value) {
  const prototype = Object.getPrototypeOf(value);
  const kind = Object.getOwnPropertyDescriptor(prototype, Symbol.toStringTag)?.value;
  if (typeof kind !== 'string' || Object.keys(value).length > 0) return undefined;
  if (kind === 'TextEncoder' && prototype === TextEncoder.prototype) return [kind, '[]'];
  if (kind === 'TextDecoder' && prototype === TextDecoder.prototype) {
    const { encoding, fatal, ignoreBOM } = value;
    return [kind, JSON.stringify([encoding, { fatal, ignoreBOM }])];
  }
  if (!kind.startsWith('Intl.')) return undefined;
  if (!recipes.has(value)) recipes.set(value, intlRecipe(value, kind.slice('Intl.'.length)));
  return recipes.get(value);
}

module.exports = { recipeFor, remake };
