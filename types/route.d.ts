// biome-ignore-all lint/suspicious/noExplicitAny: Express's types are the app's, and may be absent

export interface RouteOptions {
  /** What metrics and traces call the route's calls. The default is its last handler's name. */
  name?: string | undefined;
  /** The most requests that it handles at once. Others wait, and hold up no other route. */
  concurrency?: number | undefined;
  /** Milliseconds for the handlers to finish their response in, from their start on a worker. */
  timeout?: number | undefined;
}

type Middleware = (req: any, res: any, next: (error?: any) => void) => void;
type ErrorMiddleware = (error: any, req: any, res: any, next: (error?: any) => void) => void;

/** Takes its type from the place where the route stands, and not from a parser in the array. */
type FromContext<Type> = [Type][Type extends unknown ? 0 : never];

/** `Nexus.route`, and a pool's `route`. */
export interface Route {
  /**
   * Moves a handler, with its `req` and `res`, to a worker. It is captured like a task.
   * @example app.get('/report', auth, Nexus.route(async (req, res) => res.json(await build(req.query))));
   */
  <Handler extends Middleware>(handler: Handler, options?: RouteOptions): Handler;
  /** Moves several handlers together, such as a body parser and the handler that needs it. */
  <Handler extends Middleware>(
    handlers: readonly FromContext<Handler>[],
    options?: RouteOptions,
  ): Handler;
  /**
   * Moves handlers among which are error handlers, or else the handler, Router or app that a module
   * exports. The module is an absolute path or a `file:` URL, and is loaded on the workers only.
   */
  (
    handlers: readonly (Middleware | ErrorMiddleware)[] | string | URL,
    options?: RouteOptions,
  ): Middleware;
}

export const route: Route;

// biome-ignore lint/complexity/noUselessEmptyExport: without it, every declaration here is exported
export {};
