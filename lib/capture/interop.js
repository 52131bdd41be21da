'use strict';

// A compiler turns `import()` into a call of its own helper. Those keep a cache in their file, so they
// cannot be copied, and a task gets this in their place.

/** The helper's names in TypeScript, Babel and swc. */
const HELPERS = ['__importStar', '_interopRequireWildcard', '_interop_require_wildcard'];

/** @param {any} exports What `require` gave. */
function asNamespace(exports) {
  if (exports?.__esModule) return exports;
  const members = Object(exports) === exports ? Object.keys(exports) : [];
  const namespace = {};
  for (const key of members.filter((each) => each !== 'default'))
    Object.defineProperty(namespace, key, { enumerable: true, get: () => exports[key] });
  return Object.assign(namespace, { default: exports });
}

module.exports = { HELPERS, asNamespace };
