// The handlers know nothing of threads. `plain.ts` and `moved.ts` use the same ones.

import { pipeline } from 'node:stream/promises';
import type { RequestHandler } from 'express';
import type { Container } from './container.js';
import { renderDashboard } from './dashboard.js';
import { HttpError } from './errors.js';

const DASHBOARD_ROWS = 2000;

export function createHandlers(container: Container) {
  return {
    showOrder(req, res) {
      res.json(container.resolve('orders').find(Number(req.params.id)));
    },

    showDashboard(_req, res) {
      res.send(renderDashboard(container.resolve('orders').latest(DASHBOARD_ROWS)));
    },

    async exportOrders(req, res) {
      const workbook = container.resolve('spreadsheets').latestOrders();
      req.log.info('Exporting the latest orders');
      await workbook.xlsx.write(res.attachment('orders.xlsx'));
    },

    async printInvoice(req, res) {
      const invoice = container.resolve('invoices').forOrder(Number(req.params.id));
      await pipeline(invoice, res.type('pdf'));
    },

    importPrices(req, res) {
      if (typeof req.body !== 'string') throw new HttpError(415, 'Send the price list as text/csv');
      const imported = container.resolve('prices').import(req.body);
      req.log.info({ imported }, 'Imported a price list');
      res.status(201).json({ imported });
    },

    reportSales(_req, res) {
      res.json(container.resolve('reports').sales());
    },
  } satisfies Record<string, RequestHandler>;
}
