# Office staff look up orders, while a few ask for reports, spreadsheets, invoices and the dashboard.
#
#   ARTILLERY_DISABLE_TELEMETRY=true npx artillery run -t http://127.0.0.1:3000 -e office load.yml
config:
  http:
    timeout: 60
  plugins:
    metrics-by-endpoint:
      useOnlyRequestNames: true
  environments:
    office:
      phases:
        - { duration: 10, arrivalRate: 30 }
scenarios:
  - weight: 56
    flow:
      - get: { name: order, url: "/orders/{{ $randomNumber(1, 20000) }}" }
  - weight: 1
    flow:
      - get: { name: heavy, url: /reports/sales }
  - weight: 1
    flow:
      - get: { name: heavy, url: /exports/orders.xlsx }
  - weight: 1
    flow:
      - get: { name: heavy, url: "/invoices/{{ $randomNumber(1, 20000) }}.pdf" }
  - weight: 1
    flow:
      - get: { name: heavy, url: / }
