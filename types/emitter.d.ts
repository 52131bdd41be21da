// biome-ignore-all lint/suspicious/noExplicitAny: an emitter without an event map takes anything

/** Maps each event's name to its arguments, or to its listeners' signature to type the results too. */
export type EventMap<Events> = {
  [Name in keyof Events]: readonly unknown[] | ((...args: never[]) => unknown);
};

type ArgumentsOf<Event> = Event extends (...args: infer Args) => unknown
  ? Args
  : Event extends readonly unknown[]
    ? Event
    : never;
type ResultOf<Event> = Event extends (...args: never[]) => infer Result ? Awaited<Result> : any;
type Listener<Event> = (
  ...args: ArgumentsOf<Event>
) => ResultOf<Event> | PromiseLike<ResultOf<Event>>;

/** An emitter whose `emit` resolves to what the listeners return. No event name is special. */
export class EventEmitter<Events extends EventMap<Events> = Record<string, any[]>> {
  /** With `parallel`, every listener becomes a task and runs on a worker. */
  constructor(options?: { parallel?: boolean | undefined });

  /** Appends a listener. The same function may be added more than once. */
  on<Name extends keyof Events & string>(event: Name, listener: Listener<Events[Name]>): void;

  /** Appends a listener for the next emit only. */
  once<Name extends keyof Events & string>(event: Name, listener: Listener<Events[Name]>): void;

  /** Appends a listener for the next `times` emits. */
  many<Name extends keyof Events & string>(
    event: Name,
    listener: Listener<Events[Name]>,
    times: number,
  ): void;

  /** Removes every registration of a listener. */
  off<Name extends keyof Events & string>(event: Name, listener: Listener<Events[Name]>): void;

  /** Removes all listeners of one event. */
  allOff(event: keyof Events & string): void;

  /**
   * Calls the listeners in order, without waiting between them, and resolves to their results in
   * that order. The first failure rejects it; the other listeners still run.
   */
  emit<Name extends keyof Events & string>(
    event: Name,
    ...args: ArgumentsOf<Events[Name]>
  ): Promise<ResultOf<Events[Name]>[]>;

  /** Like {@link emit}, but resolves to every listener's outcome. */
  emitSettled<Name extends keyof Events & string>(
    event: Name,
    ...args: ArgumentsOf<Events[Name]>
  ): Promise<PromiseSettledResult<ResultOf<Events[Name]>>[]>;
}
