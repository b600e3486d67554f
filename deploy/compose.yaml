# There are no default passwords: see docs/deployment.md for the .env file that this needs.
name: kgbrief

x-kgbrief: &kgbrief
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment: &settings
    KGBRIEF_DB: postgresql://kgbrief@postgres/kgbrief
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    KGBRIEF_BROKER: redis://:${REDIS_PASSWORD:?set it in .env, with letters and digits only}@redis
    KGBRIEF_CONTACT: ${KGBRIEF_CONTACT:-}
    KGBRIEF_SOURCE: ${KGBRIEF_SOURCE:-}
    KGBRIEF_WIKIDATA_SERVICE: ${KGBRIEF_WIKIDATA_SERVICE:-}
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, shared_buffers=512MB]
    shm_size: 1gb
    environment:
      POSTGRES_USER: kgbrief
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    ports: ["127.0.0.1:${POSTGRES_PORT:-5433}:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, which the server that makes the first database does not listen on.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, kgbrief]
      interval: 5s
      retries: 20

  redis:
    # It carries only wake-ups, so it keeps nothing on disk.
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s

  worker:
    <<: *kgbrief
    command: [worker, --concurrency, "1"]
    stop_grace_period: 1m
    deploy:
      replicas: ${WORKERS:-2}

  service:
    <<: *kgbrief
    command: [serve, --host, 0.0.0.0]
    environment:
      <<: *settings
      KGBRIEF_TOKEN: ${KGBRIEF_TOKEN:?set it in .env}
      KGBRIEF_ALLOW_ORIGIN: ${KGBRIEF_ALLOW_ORIGIN:-}
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health')"]
      interval: 15s
      start_period: 30s

  follower:
    <<: *kgbrief
    profiles: [follow]
    command: [follow, "${FEED:-wikimedia}", --new-only]

volumes:
  postgres:
