import type { CallOptions } from '../index.js';

/** A function stands for its result. */
type Outcome<Item> = Item extends () => infer Result ? Awaited<Result> : Awaited<Item>;
type Settled<Item> = PromiseSettledResult<Outcome<Item>>;
type Tuple = readonly unknown[] | [];

/**
 * `Promise.all`, with each function among the items run on a worker. Promises and values pass
 * through. On the first failure, the functions still going are cancelled.
 */
export function all<Items extends Tuple>(
  items: Items,
  options?: CallOptions,
): Promise<{ -readonly [Index in keyof Items]: Outcome<Items[Index]> }>;
export function all<Item>(items: Iterable<Item>, options?: CallOptions): Promise<Outcome<Item>[]>;
export function all<Items extends object>(
  items: Items,
  options?: CallOptions,
): Promise<{ -readonly [Key in keyof Items]: Outcome<Items[Key]> }>;

interface First {
  <Items extends Tuple>(items: Items, options?: CallOptions): Promise<Outcome<Items[number]>>;
  <Item>(items: Iterable<Item>, options?: CallOptions): Promise<Outcome<Item>>;
  <Items extends object>(items: Items, options?: CallOptions): Promise<Outcome<Items[keyof Items]>>;
}

/** The combinators of `Promise`, over items as {@link all} takes them. */
declare const ParallelPromise: {
  readonly all: typeof all;
  readonly allSettled: {
    <Items extends Tuple>(
      items: Items,
      options?: CallOptions,
    ): Promise<{ -readonly [Index in keyof Items]: Settled<Items[Index]> }>;
    <Item>(items: Iterable<Item>, options?: CallOptions): Promise<Settled<Item>[]>;
    <Items extends object>(
      items: Items,
      options?: CallOptions,
    ): Promise<{ -readonly [Key in keyof Items]: Settled<Items[Key]> }>;
  };
  /** The first success. The functions still going are then cancelled. */
  readonly any: First;
  /** The first outcome. The functions still going are then cancelled. */
  readonly race: First;
};

export { ParallelPromise as Promise };

export interface MapOptions extends CallOptions {
  /** Called on this thread after each chunk of items. */
  onProgress?: ((done: number, total: number) => void) | undefined;
}

/**
 * `Array.prototype.map` on every core, in order. Items travel in chunks that are sized to the work.
 * `timeout` is for the whole.
 */
export function map<Item, Result>(
  items: Iterable<Item>,
  fn: (item: Item, index: number) => Result,
  options?: MapOptions,
): Promise<Awaited<Result>[]>;
