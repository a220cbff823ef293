# Rouse on PostgreSQL. docs/install.md says how to make the .env file that this reads.
services:
  rouse:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    ports:
      - "127.0.0.1:8080:8080"
    environment:
      ROUSE_DATABASE_URL: "postgres://rouse:${POSTGRES_PASSWORD:?set it in .env}@postgres/rouse?sslmode=disable"
      ROUSE_SECRET_KEY: "${ROUSE_SECRET_KEY:?set it in .env}"
      ROUSE_ADMIN_TOKEN: "${ROUSE_ADMIN_TOKEN:?set it in .env}"
      ROUSE_PUBLIC_URL: "${ROUSE_PUBLIC_URL:-http://127.0.0.1:8080}"
      ROUSE_LOG_FORMAT: json
    volumes:
      - rouse:/data
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: rouse
      POSTGRES_PASSWORD: "${POSTGRES_PASSWORD:?set it in .env}"
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "rouse"]
      interval: 2s
      retries: 30

volumes:
  rouse:
  postgres:
