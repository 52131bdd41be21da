import PDFDocument from 'pdfkit';
import { formatMoney } from '../money.js';
import type { Orders } from './orders.js';

export class Invoices {
  #orders;

  constructor({ orders }: { orders: Orders }) {
    this.#orders = orders;
  }

  /** The monthly invoice that covers an order, as a stream. */
  forOrder(id: number): NodeJS.ReadableStream {
    const order = this.#orders.find(id);
    const lines = this.#orders.billedWith(order);
    const document = new PDFDocument({ size: 'A4', info: { CreationDate: new Date(order.day) } });
    document.fontSize(18).text(`Invoice for ${order.customer}, ${order.day.slice(0, 7)}`);
    document.moveDown().fontSize(10);
    for (const { day, product, quantity, cents } of lines) {
      document.text(`${day}   ${quantity} × ${product}`, { continued: true });
      document.text(formatMoney(quantity * cents), { align: 'right' });
    }
    const total = lines.reduce((sum, { quantity, cents }) => sum + quantity * cents, 0);
    document
      .moveDown()
      .fontSize(12)
      .text(`Total ${formatMoney(total)}`, { align: 'right' });
    document.end();
    return document;
  }
}
