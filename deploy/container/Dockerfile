# From the repository's root:
#   docker build -f deploy/container/Dockerfile -t reel .
# BASE may be another image of Debian or Ubuntu, such as that of DeepStream.
ARG BASE=debian:bookworm-slim

FROM golang:1.26-bookworm AS go
FROM node:22-bookworm-slim AS node

FROM mambaorg/micromamba:2 AS onnxruntime
USER root
RUN micromamba create --yes --prefix /opt/onnxruntime --override-channels --channel conda-forge 'onnxruntime-cpp=1.24.2=*cpu*'

# It builds on BASE too, as GStreamer refuses a plugin that was built for a later version.
FROM ${BASE} AS build
USER root
RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends build-essential ca-certificates
COPY --from=go /usr/local/go /usr/local/go
COPY --from=node /usr/local /opt/node
ENV PATH=/usr/local/go/bin:/opt/node/bin:$PATH
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/root/go --mount=type=cache,target=/root/.cache make dist

FROM ${BASE}
USER root
# Kubernetes needs the user as a number, and a volume's files keep it across upgrades.
RUN --mount=from=build,source=/src/dist,target=/tmp/dist \
    groupadd --gid 10001 reel && useradd --uid 10001 --gid reel --home-dir /var/lib/reel reel \
    && apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends /tmp/dist/*.deb ca-certificates \
    gstreamer1.0-plugins-base gstreamer1.0-plugins-good gstreamer1.0-plugins-bad gstreamer1.0-plugins-ugly gstreamer1.0-libav \
    python3-gi gir1.2-gstreamer-1.0 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=onnxruntime /opt/onnxruntime/lib /opt/onnxruntime/lib
# reel-detect looks in ../lib. A variable would not reach the pipelines of reel serve.
RUN ln -s /opt/onnxruntime/lib/libonnxruntime.so.1 /usr/lib/
# A pod that runs as another user must reach the store that is mounted inside.
RUN chmod o+x /var/lib/reel
ENV REEL_LISTEN=:3030 \
    REEL_RTSP_LISTEN=:8555 \
    REEL_STATE_DIR=/var/lib/reel \
    PRAVEGA_CONTROLLER_URI=file:///var/lib/reel/store
USER 10001:10001
VOLUME /var/lib/reel
EXPOSE 3030 8555
ENTRYPOINT []
CMD ["reel", "serve"]
