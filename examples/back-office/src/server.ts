// What both forms of the app share: the logger, the error handler, and listening.

import { randomUUID } from 'node:crypto';
import type { AddressInfo } from 'node:net';
import express, { type ErrorRequestHandler, type Express } from 'express';
import { pinoHttp } from 'pino-http';
import { config } from './config.js';
import { HttpError } from './errors.js';

export function createApp(): Express {
  const app = express();
  app.use(
    pinoHttp({
      level: config.logLevel,
      quietReqLogger: true,
      genReqId(_req, res) {
        const id = randomUUID();
        res.setHeader('X-Request-Id', id);
        return id;
      },
    }),
  );
  return app;
}

const handleError: ErrorRequestHandler = (error, req, res, next) => {
  if (res.headersSent) return next(error);
  const isExpected = error instanceof HttpError || error.expose === true;
  if (!isExpected) req.log.error(error);
  const message = isExpected ? error.message : 'Something went wrong';
  res.status(error.status ?? 500).json({ error: message });
};

/** Serves the app until a signal comes, and then lets its requests finish and calls `cleanUp`. */
export function listen(app: Express, cleanUp: () => Promise<unknown>): void {
  app.use(handleError);
  const server = app.listen(config.port, '127.0.0.1', (error) => {
    if (error) throw error;
    console.log(`Listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  });
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => server.close(cleanUp));
}
