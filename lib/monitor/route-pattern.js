'use strict';

// Names a request by its route's pattern. Express tells only the last part of that, and only once
// the request has got there: `req.baseUrl` has the client's values where the mount paths have
// parameters. So this walks the app's routers, as the request does. It runs no code of the app's.

const querystring = require('node:querystring');

/**
 * @typedef {object} RoutedRequest
 * @property {string} [method]
 * @property {string} [url]
 * @property {string} [originalUrl]
 * @property {string} [baseUrl]
 * @property {any} [app]
 * @property {any} [route]
 */

/**
 * @typedef {object} Route
 * @property {string} name Such as `GET /shop/orders/:id`.
 * @property {string} [path] The pattern as it was given to its own router, if a route matched.
 */

/** @typedef {{ path: string, params: Record<string, unknown> }} Match */

/**
 * A place that the request can reach.
 * @typedef {{ mount: string, rest: string, route?: any }} Stop
 */

/** How deep routers may be nested. A router can be mounted on itself. */
const MAX_DEPTH = 32;

/**
 * @param {any} layer
 * @param {string} path
 * @returns {Match | undefined}
 */
function matchLayer(layer, path) {
  // Most versions leave the result on the layer, which the app is using.
  const scratch = Object.create(layer);
  try {
    const result = scratch.match(path);
    if (result) return typeof result === 'object' ? result : scratch;
  } catch {
    // A parameter is badly encoded, and Express goes to no route either.
  }
  return undefined;
}

/**
 * Finds the segments of a matched path that hold each parameter: those that it changes with.
 * @param {any} layer
 * @param {string[]} segments
 * @param {Match['params']} params
 * @returns {string[][]} The names for each segment.
 */
function parametersBySegment(layer, segments, params) {
  const names = Object.keys(params).filter((name) => params[name] !== undefined);
  const held = segments.map((segment, index) => {
    const changed = segments.with(index, segment.repeat(2)).join('/');
    const probe = segment && matchLayer(layer, changed);
    return probe ? names.filter((name) => `${probe.params[name]}` !== `${params[name]}`) : [];
  });
  // A parameter with a pattern of its own, as in `:year(\\d{4})`, allows no such change.
  for (const name of names.filter((each) => !held.flat().includes(each))) {
    const index = segments.findLastIndex(
      (segment, at) =>
        held[at].length === 0 && querystring.unescape(segment).includes(`${params[name]}`),
    );
    held[index]?.push(name);
  }
  return held;
}

/**
 * A segment that holds no parameter, as the app wrote it. It is `*` if the client chose it, as under
 * a regular expression.
 * @param {any} layer
 * @param {string[]} segments
 * @param {number} index
 */
function literalOf(layer, segments, index) {
  const segment = segments[index];
  const written = layer.regexp ?? layer.rawPath;
  if (written) {
    const text = String(written).replaceAll('\\', '');
    const escaped = segment.replace(/[^\w-]/g, '\\$&');
    return new RegExp(`(?<=[/|(:])${escaped}(?![\\w-])`, 'i').exec(text)?.[0] ?? '*';
  }
  const others = ['0', '1', 'a', 'b'].map((last) => segment.slice(0, -1) + last);
  const isFree = others.some(
    (other) =>
      other.toLowerCase() !== segment.toLowerCase() &&
      matchLayer(layer, segments.with(index, other).join('/')),
  );
  return isFree ? '*' : segment;
}

/**
 * The matched part of a path, with the names of the parameters in place of their values. Only the
 * latest Express keeps a mount path as it was written.
 * @param {any} layer
 * @param {Match} match
 */
function mountPattern(layer, { path, params }) {
  if (typeof layer.rawPath === 'string') return layer.rawPath.replace(/\/$/, '');
  const segments = path.replace(/\/$/, '').split('/');
  const held = parametersBySegment(layer, segments, params);
  const patterns = segments.flatMap((segment, index) => {
    const names = held[index];
    if (names.length === 0) return segment && literalOf(layer, segments, index);
    // A wildcard spans segments.
    if (held[index - 1]?.includes(names[0])) return [];
    const value = `${params[names[0]]}`;
    const prefix = segment.slice(
      0,
      Math.max(0, names.length > 1 ? segment.indexOf(value) : segment.lastIndexOf(value)),
    );
    const suffix =
      names.length === 1 && segment.includes(value)
        ? segment.slice(prefix.length + value.length)
        : '';
    return prefix + names.map((name) => (/^\d/.test(name) ? '*' : `:${name}`)).join('-') + suffix;
  });
  return patterns.join('/');
}

/**
 * @param {any} handler An app, a router or any other middleware.
 * @returns {any[] | undefined}
 */
function layersOf(handler) {
  // Reading `app.router` throws in Express 4, whose apps have `lazyrouter`.
  const router = handler?.lazyrouter ? handler._router : (handler?.router ?? handler);
  return Array.isArray(router?.stack) ? router.stack : undefined;
}

/**
 * Lists the places that match a path, in the order in which Express tries them.
 * @param {any[]} layers
 * @param {string} path
 * @param {string} mount
 * @param {any[]} subApps Those that the request is in, outermost first.
 * @param {number} depth
 * @returns {Generator<Stop>}
 */
function* walk(layers, path, mount, subApps, depth) {
  for (const layer of layers) {
    const match = matchLayer(layer, path);
    if (!match) continue;
    if (layer.route) {
      yield { mount, rest: path, route: layer.route };
      continue;
    }
    const inner = mount + mountPattern(layer, match);
    const rest = path.slice(match.path.replace(/\/$/, '').length) || '/';
    // Express hides a mounted app in a closure. Only a request that is inside it leads there.
    const isApp = layer.name === 'mounted_app';
    const nested = layersOf(isApp ? subApps[0] : layer.handle);
    yield { mount: inner, rest };
    if (nested && depth < MAX_DEPTH) {
      yield* walk(nested, rest, inner, isApp ? subApps.slice(1) : subApps, depth + 1);
    }
  }
}

/**
 * @param {RoutedRequest} request
 * @param {string} url
 */
function stopsOf({ app }, url) {
  const apps = [];
  for (let each = app; each && apps.length < MAX_DEPTH; each = each.parent) apps.unshift(each);
  const path = url.replace(/^\w+:\/\/[^/]*|[?#].*/gs, '') || '/';
  return [...walk(layersOf(apps[0]) ?? [], path, '', apps.slice(1), 0)];
}

/**
 * Whether a route is where a request of this method ends, and no `app.all('*', guard)`.
 * @param {any} route
 * @param {string} method
 */
function answers({ methods }, method) {
  const handles = methods[method.toLowerCase()] || (method === 'HEAD' && methods.get);
  return Boolean(handles) && !(methods.trace && methods.options);
}

/**
 * @param {RoutedRequest} request
 * @returns {Route}
 */
function routeOf(request) {
  const { method = 'GET', url = '/', originalUrl = url, baseUrl = '', route } = request;
  let stops = stopsOf(request, originalUrl);
  if (route && !stops.some((stop) => stop.route === route)) {
    // A middleware may have rewritten the URL.
    stops = [...stops, ...stopsOf(request, baseUrl + url)];
  }
  const reached = route && stops.find((stop) => stop.route === route);
  // A mounted app, or a middleware that calls a router itself, hides the way to a route.
  const [deepest] = stops
    .filter((stop) => !stop.route)
    .sort((a, b) => b.mount.length - a.mount.length);
  const found =
    (route && !reached && { mount: deepest?.mount ?? '', route }) ||
    (reached && answers(route, method) && reached) ||
    stops.find((stop) => stop.route && answers(stop.route, method)) ||
    reached ||
    stops.find((stop) => stop.route?.methods._all || stop.route?.methods[method.toLowerCase()]);
  if (found) {
    const path = String(found.route.path);
    return { name: `${method} ${found.mount}${found.mount && path === '/' ? '' : path}`, path };
  }
  // Middleware answers it. The rest of the path is the client's, and stays out of the name.
  const { mount = '', rest = '' } = deepest ?? {};
  return { name: `${method} ${mount && rest === '/' ? mount : `${mount}/*`}` };
}

module.exports = { MAX_DEPTH, layersOf, routeOf };
