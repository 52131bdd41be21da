'use strict';

// Names a request's route in an interrupt, where no regular expression may match (see `sampler.js`).
// So it cannot try Express's layers as `route-pattern.js` does, and reads what they last matched.

const querystring = require('node:querystring');
const { MAX_DEPTH, layersOf } = require('./route-pattern.js');

/** @import { Route, RoutedRequest } from './route-pattern.js' */

/** @param {string} path */
function withoutEndSlash(path) {
  return path.endsWith('/') ? path.slice(0, -1) : path;
}

/**
 * A router's mount path. It is `/*` if another request has failed to match there since.
 * @param {any} layer
 */
function mountOf({ rawPath, path, params = {}, regexp }) {
  if (typeof rawPath === 'string') return withoutEndSlash(rawPath);
  if (typeof path !== 'string') return '/*';
  const written = regexp && String(regexp).replaceAll('\\', '').toLowerCase();
  const patterns = withoutEndSlash(path)
    .split('/')
    .map((segment) => {
      const text = querystring.unescape(segment);
      const names = Object.keys(params);
      const name =
        names.find((each) => params[each] === text) ??
        names.find((each) => params[each] && text.includes(params[each]));
      if (name) return Number.isNaN(Number(name)) ? `:${name}` : '*';
      return !written || written.includes(segment.toLowerCase()) ? segment : '*';
    });
  return patterns.join('/');
}

/**
 * @param {any[]} layers
 * @param {unknown} route
 * @param {Set<unknown>} seen The routers so far. One can be mounted on itself.
 * @returns {string | undefined} The mount paths from these layers down to the route.
 */
function mountsTo(layers, route, seen) {
  if (layers.some((layer) => layer.route === route)) return '';
  // Of a router's several mounts, the one that has matched is the likeliest.
  const matchedFirst = layers.toSorted((a, b) => Number(!a.path) - Number(!b.path));
  for (const layer of matchedFirst) {
    const nested = layer.route ? undefined : layersOf(layer.handle);
    if (!nested || seen.has(nested)) continue;
    const rest = mountsTo(nested, route, seen.add(nested));
    if (rest !== undefined) return mountOf(layer) + rest;
  }
  return undefined;
}

/**
 * @param {RoutedRequest} request
 * @returns {Route}
 */
function routeAtHand({ method = 'GET', app, baseUrl, route }) {
  let mount = '';
  for (let each = app, depth = 0; each?.parent && depth < MAX_DEPTH; each = each.parent, depth++)
    mount = withoutEndSlash(String(each.mountpath)) + mount;
  if (!route) return { name: `${method} ${mount}/*` };
  if (baseUrl) mount += mountsTo(layersOf(app) ?? [], route, new Set()) ?? '/*';
  const path = String(route.path);
  return { name: `${method} ${mount}${mount && path === '/' ? '' : path}`, path };
}

module.exports = { routeAtHand };
