import { renderToString } from 'react-dom/server';
import { formatMoney } from './money.js';
import type { Order } from './services/orders.js';

function OrderRow({ order }: { order: Order }) {
  return (
    <tr>
      <td>
        <a href={`/invoices/${order.id}.pdf`}>{order.id}</a>
      </td>
      <td>{order.day}</td>
      <td>{order.customer}</td>
      <td>
        {order.quantity} × {order.product}
      </td>
      <td>{formatMoney(order.quantity * order.cents)}</td>
    </tr>
  );
}

function Dashboard({ orders }: { orders: Order[] }) {
  return (
    <html lang="en">
      <head>
        <title>Back office</title>
      </head>
      <body>
        <h1>Latest orders</h1>
        <p>
          <a href="/exports/orders.xlsx">Spreadsheet</a> · <a href="/reports/sales">Sales report</a>
        </p>
        <table>
          <tbody>
            {orders.map((order) => (
              <OrderRow key={order.id} order={order} />
            ))}
          </tbody>
        </table>
      </body>
    </html>
  );
}

export function renderDashboard(orders: Order[]): string {
  return `<!doctype html>${renderToString(<Dashboard orders={orders} />)}`;
}
