import type * as NexusParallel from '../index.js';

declare global {
  var Nexus: typeof NexusParallel;

  interface Console {
    /** Prints a value on one uncoloured line, to a `depth` of 5 by default. */
    inspect(value: unknown, options?: { depth?: number }): void;
  }
}
