server:
  applicationConnectors: [{type: http, port: 5000}]
  adminConnectors: [{type: http, port: 5001}]
db:
  driverClass: org.postgresql.Driver
  url: jdbc:postgresql://marquez-postgres:5432/marquez
  user: marquez
  password: "${POSTGRES_PASSWORD}"
migrateOnStartup: true
search: {enabled: false}
