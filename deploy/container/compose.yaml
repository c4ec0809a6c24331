# docker compose up -d                   Reel, with its video in a volume
# docker compose --profile demo up -d    the same, and a simulated camera at rtsp://camera:8554/cam/realmonitor
# docker compose exec reel reel sign-in  a link to the console
name: reel

x-reel: &reel
  build:
    context: ../..
    dockerfile: deploy/container/Dockerfile
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  reel:
    <<: *reel
    # It reaps what pipelines leave behind.
    init: true
    # Reel stores its buffers before it ends, and waits for a store that is away.
    stop_grace_period: 60s
    ports:
      - "${REEL_ADDRESS:-127.0.0.1}:3030:3030"
      - "${REEL_ADDRESS:-127.0.0.1}:8555:8555"
    volumes:
      - data:/var/lib/reel

  camera:
    <<: *reel
    profiles: [demo]
    command: [reel, simulate, --listen, ":8554"]

volumes:
  data:
