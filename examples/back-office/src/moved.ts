// The same app with its heavy routes on workers. Compare it with `plain.ts`.

import express from 'express';
import Nexus from 'nexus-parallel';
import { config } from './config.js';
import { buildContainer } from './container.js';
import { migrate } from './database.js';
import { createHandlers } from './handlers.js';
import { createApp, listen } from './server.js';

// This has to happen once, so it stays outside the set-up, which each worker repeats.
migrate(config.database, config.orders);
const container = Nexus.setup(() => buildContainer(config.database), {
  dispose: (own) => own.dispose(),
});
const handlers = createHandlers(container);
const readCsv = express.text({ type: 'text/csv', limit: '20mb' });

const moved = {
  showDashboard: Nexus.route(handlers.showDashboard),
  exportOrders: Nexus.route(handlers.exportOrders, { concurrency: 1 }),
  printInvoice: Nexus.route(handlers.printInvoice),
  reportSales: Nexus.route(handlers.reportSales),
  importPrices: Nexus.route([readCsv, handlers.importPrices], { concurrency: 1 }),
};

/** The request's logger stays on the main thread, and a handler on a worker calls it there. */
const lendLogger: express.RequestHandler = (req, _res, next) => {
  Object.assign(req, { log: Nexus.onMain(req.log) });
  next();
};

const app = createApp();
app.get('/orders/:id', handlers.showOrder);
app.get('/', moved.showDashboard);
app.get('/exports/orders.xlsx', lendLogger, moved.exportOrders);
app.get('/invoices/:id.pdf', moved.printInvoice);
app.get('/reports/sales', moved.reportSales);
app.post('/prices', lendLogger, moved.importPrices);

await Nexus.warm(...Object.values(moved));
listen(app, () => Nexus.close().then(() => container.dispose()));
