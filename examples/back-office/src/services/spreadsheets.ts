import ExcelJS from 'exceljs';
import type { Orders } from './orders.js';

const ROWS = 5000;

export class Spreadsheets {
  #orders;

  constructor({ orders }: { orders: Orders }) {
    this.#orders = orders;
  }

  latestOrders(): ExcelJS.Workbook {
    const workbook = new ExcelJS.Workbook();
    const sheet = workbook.addWorksheet('Orders');
    sheet.columns = [
      { header: 'Order', key: 'id' },
      { header: 'Day', key: 'day', width: 12 },
      { header: 'Customer', key: 'customer', width: 16 },
      { header: 'Product', key: 'product', width: 16 },
      { header: 'Quantity', key: 'quantity' },
      { header: 'Total', key: 'total', width: 12, style: { numFmt: '€#,##0.00' } },
    ];
    for (const order of this.#orders.latest(ROWS))
      sheet.addRow({ ...order, total: (order.quantity * order.cents) / 100 });
    return workbook;
  }
}
