'use strict';

// Where the compiled addon lives. The build script writes to the same place.

const path = require('node:path');

/**
 * @param {'gnu' | 'musl'} libc Counts on Linux only.
 */
function binaryPath(libc) {
  const platform = [
    process.platform,
    process.arch,
    ...(process.platform === 'linux' ? [libc] : []),
  ];
  return path.join(__dirname, '..', '..', 'prebuilds', `${platform.join('-')}.node`);
}

module.exports = { binaryPath };
