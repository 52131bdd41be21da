// Serves the files of a folder. JavaScript only routes: the bytes go from disk to socket in Rust.
//   nexus examples/static-files/main.mjs folder [port]

import { realpath } from 'node:fs/promises';
import { extname, join, sep } from 'node:path';

const { FileType, stat } = Nexus.FileSystem;

const TYPES = new Map([
  ['.css', 'text/css; charset=utf-8'],
  ['.html', 'text/html; charset=utf-8'],
  ['.jpeg', 'image/jpeg'],
  ['.jpg', 'image/jpeg'],
  ['.js', 'text/javascript; charset=utf-8'],
  ['.json', 'application/json'],
  ['.pdf', 'application/pdf'],
  ['.png', 'image/png'],
  ['.svg', 'image/svg+xml'],
  ['.txt', 'text/plain; charset=utf-8'],
  ['.wasm', 'application/wasm'],
  ['.webp', 'image/webp'],
  ['.woff2', 'font/woff2'],
]);

const root = join(await realpath(process.argv[2] ?? '.'), sep);

/**
 * Gives the file that a request names, if it is one that may be served.
 * @param {string} url
 */
async function find(url) {
  try {
    const path = decodeURIComponent(url.split('?')[0]);
    // The real path has no `..` and no link in it, so comparing its start is enough.
    const file = await realpath(join(root, path.endsWith('/') ? `${path}index.html` : path));
    if (!file.startsWith(root) || file.includes(`${sep}.`, root.length - 1)) return undefined;
    const { type, lastModified } = await stat(file);
    return type === FileType.Regular ? { file, lastModified } : undefined;
  } catch {
    return undefined;
  }
}

const server = new Nexus.Net.HTTP.Server();

server.on('connection', async ({ request, response }) => {
  if (request.method !== 'GET' && request.method !== 'HEAD') {
    return response.status(405).set('Allow', 'GET, HEAD').send();
  }
  const found = await find(request.url);
  if (!found) return response.status(404).send('Not found\n');

  response
    .set('Content-Type', TYPES.get(extname(found.file).toLowerCase()) ?? 'application/octet-stream')
    .set('Last-Modified', found.lastModified.toUTCString())
    .set('X-Content-Type-Options', 'nosniff');
  if (request.method === 'HEAD') return response.close();
  await new Nexus.IO.ReadableStream(new Nexus.IO.FilePushDevice(found.file)).pipe(response);
});

const { port } = server
  .bind('127.0.0.1', process.argv[3] ?? 3000, true)
  .listen()
  .address();
console.log(`Listening on port ${port}`);
