// The app as it was: every route runs on the event loop.

import express from 'express';
import { config } from './config.js';
import { buildContainer } from './container.js';
import { migrate } from './database.js';
import { createHandlers } from './handlers.js';
import { createApp, listen } from './server.js';

migrate(config.database, config.orders);
const container = buildContainer(config.database);
const handlers = createHandlers(container);
const readCsv = express.text({ type: 'text/csv', limit: '20mb' });

const app = createApp();
app.get('/orders/:id', handlers.showOrder);
app.get('/', handlers.showDashboard);
app.get('/exports/orders.xlsx', handlers.exportOrders);
app.get('/invoices/:id.pdf', handlers.printInvoice);
app.get('/reports/sales', handlers.reportSales);
app.post('/prices', readCsv, handlers.importPrices);

listen(app, () => container.dispose());
