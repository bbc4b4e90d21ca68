# The demo's world on one machine, with each role in its own container. Build
# the image first (see Dockerfile), and then, in this folder:
#
#   echo "KEHAI_PASSWORD=$(openssl rand -hex 16)" > .env
#   docker compose up -d
#   docker compose run --rm load
#   docker compose down      # with -v, it also forgets kept agents and gates
name: kehai

x-kehai: &kehai
  image: ${KEHAI_IMAGE:-kehai:dev}
  read_only: true
  cap_drop: [ALL]
  environment: &environment
    KEHAI_WORLD: town
    KEHAI_HTTP: 0.0.0.0:8080
    KEHAI_NATS: nats://nats:4222
    KEHAI_NATS_USER: kehai
    KEHAI_NATS_PASSWORD: &password ${KEHAI_PASSWORD:?put a password in .env, as the top of compose.yaml shows}
    KEHAI_REDIS: redis://redis:6379
    KEHAI_REDIS_PASSWORD: *password

x-service: &service
  <<: *kehai
  expose: ["8080"]
  restart: unless-stopped
  stop_grace_period: 30s

services:
  nats:
    image: nats:2.15-alpine
    command: [nats-server, --addr, 0.0.0.0, --port, "4222", --user, kehai, --pass, *password]
    environment: {GOGC: "400"}
    ports: ["127.0.0.1:4222:4222"]
    restart: unless-stopped

  redis:
    image: redis:7.4-alpine
    command: [redis-server, --bind, 0.0.0.0, --port, "6379", --save, "", --maxmemory-policy, noeviction, --requirepass, *password]
    ports: ["127.0.0.1:6379:6379"]
    restart: unless-stopped

  level:
    <<: *kehai
    command: [kehai, demo, --export, /data]
    volumes: ["world:/data"]

  # Either may lead. They are not replicas, since each needs a volume of its own.
  coordinator: &coordinator
    <<: *service
    command: [coordinator, --config, /data/town.yaml]
    environment:
      <<: *environment
      KEHAI_STATE_DIR: /state
    volumes: ["world:/data:ro", "state:/state"]
    depends_on:
      level: {condition: service_completed_successfully}

  coordinator-b:
    <<: *coordinator
    volumes: ["world:/data:ro", "state-b:/state"]

  propagator:
    <<: *service
    command: [propagator-worker]
    deploy: {replicas: 2}

  pathfinder:
    <<: *service
    command: [pathfinder-worker]

  load:
    <<: *kehai
    profiles: [load]
    command: [kehai, load, --config, /data/town.yaml, --npcs, "2000", --verify]
    volumes: ["world:/data:ro"]

volumes:
  world:
  state:
  state-b:
