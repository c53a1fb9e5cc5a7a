# A lab:          docker compose up
# With a cluster: GRIDLAB_SCHEDULER=tcp://scheduler:8786 docker compose --profile cluster up
# Other settings go in a file named .env beside this one; docs/settings.md lists them.
name: gridlab

x-gridlab: &gridlab
  build: .
  init: true
  restart: unless-stopped

# GRIDLAB_LEARNERS names a file on this computer. Without it, an unused file takes its place.
x-learners-file: &learners-file
  type: bind
  source: ${GRIDLAB_LEARNERS:-docker-compose.yml}
  target: /learners.py
  read_only: true
  bind:
    create_host_path: false
x-learners-setting: &learners-setting
  GRIDLAB_LEARNERS: ${GRIDLAB_LEARNERS:+/learners.py}

# Publish no Dask port: whoever reaches one can run any code.
x-dask: &dask
  <<: *gridlab
  profiles: [cluster]
  healthcheck:
    disable: true

services:
  server:
    <<: *gridlab
    ports:
      - "${BIND:-0.0.0.0}:${PORT:-8000}:8000"
    env_file:
      - path: .env
        required: false
    environment:
      <<: *learners-setting
      GRIDLAB_PORT: 8000 # Inside the container. PORT is the one that is published.
      GRIDLAB_ADDRESS: ${GRIDLAB_ADDRESS:-http://localhost:${PORT:-8000}}
      GRIDLAB_JOIN_CODE:
      GRIDLAB_TEACHER_TOKEN:
      GRIDLAB_SCHEDULER:
    volumes:
      - data:/data # A named volume: SQLite's WAL corrupts on a Docker Desktop bind mount.
      - *learners-file

  scheduler:
    <<: *dask
    command: [dask, scheduler, --port, "8786", --no-dashboard]

  worker:
    <<: *dask
    command: [dask, worker, "tcp://scheduler:8786", --nthreads, "2", --no-dashboard]
    environment: *learners-setting
    volumes:
      - *learners-file
    deploy:
      replicas: 2

volumes:
  data:
