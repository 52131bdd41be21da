# Asks for QR codes at a steady rate, and probes /health alongside. For your own app:
#
#   ARTILLERY_DISABLE_TELEMETRY=true npx artillery run -t http://127.0.0.1:3000 -e rate356 qr.yml
#
# A virtual user costs artillery more than a request costs the server, so each keeps its connection
# and makes four requests. 25 and 89 arrivals a second are 100 and 356 codes a second.
config:
  http:
    timeout: 30
  plugins:
    metrics-by-endpoint:
      useOnlyRequestNames: true
  environments:
    rate100:
      phases:
        - { duration: 10, arrivalRate: 25 }
    rate356:
      phases:
        - { duration: 10, arrivalRate: 89 }
scenarios:
  - flow:
      - count: 4
        loop:
          - get:
              name: code
              url: /
              qs:
                text: "https://example.com/tickets/checkin?event=spring-gala&seat={{ $randomString(11) }}"
      - get:
          name: health
          url: /health
