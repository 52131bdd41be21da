'use strict';

// Turns an uploaded photo into a square thumbnail, and serves that with an ETag:
//   curl -T photo.jpg http://127.0.0.1:3000/avatars/me
//   curl -o avatar.webp http://127.0.0.1:3000/avatars/me

const express = require('express');
const Nexus = require('nexus-parallel');

const MAX_AVATARS = 1000;

/**
 * Stands in for your storage. It keeps the latest uploads.
 * @type {Map<string, { thumbnail: Buffer, etag: string }>}
 */
const avatars = new Map();

const app = express();
app.use(Nexus.middleware());

// The format is read from the bytes, so the request's content type does not matter.
const upload = express.raw({ type: () => true, limit: '50mb' });

app.put('/avatars/:name', upload, async (request, response) => {
  const photo = request.body ?? Buffer.alloc(0);
  const { thumbnail, digest } = await Nexus.all({
    thumbnail: Nexus.image.resize(photo, { width: 200, height: 200, format: 'webp' }),
    digest: Nexus.hash('sha256', photo, { encoding: 'base64url' }),
  });
  const etag = `"${digest}"`;
  avatars.delete(request.params.name);
  avatars.set(request.params.name, { thumbnail, etag });
  const [oldest] = avatars.keys();
  if (avatars.size > MAX_AVATARS) avatars.delete(oldest);
  response.status(201).json({ etag, bytes: thumbnail.length });
});

app.get('/avatars/:name', (request, response, next) => {
  const avatar = avatars.get(request.params.name);
  if (!avatar) return next();
  // Express answers 304 if the ETag is the one that the client has.
  response.type('webp').set({ ETag: avatar.etag, 'Cache-Control': 'no-cache' });
  response.send(avatar.thumbnail);
});

/** @type {express.ErrorRequestHandler} */
const explain = (error, _request, response, next) => {
  if (!(error instanceof Nexus.NexusError)) return next(error);
  response.status(error.status).json({ error: error.message });
};
app.use(explain);

const server = app.listen(Number(process.env.PORT || 3000), '127.0.0.1', (error) => {
  if (error) throw error;
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  console.log(`Avatars on http://127.0.0.1:${port}/avatars/me`);
});
