'use strict';

// Each listener examines the same upload on a worker, and `emit` gathers their findings.

const { createHash } = require('node:crypto');
const { gzipSync } = require('node:zlib');
const Nexus = require('nexus-parallel');

/** @type {import('nexus-parallel').EventEmitter<{ upload: (file: Buffer) => string }>} */
const uploads = new Nexus.EventEmitter({ parallel: true });

for (const algorithm of ['sha256', 'sha512']) {
  uploads.on(
    'upload',
    (file) => `${algorithm} ${createHash(algorithm).update(file).digest('hex')}`,
  );
}
uploads.on('upload', (file) => `gzip ${gzipSync(file).length} of ${file.length} bytes`);

uploads.emit('upload', Buffer.alloc(10_000_000, 'nexus')).then((findings) => {
  for (const finding of findings) console.log(finding);
});
