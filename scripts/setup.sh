#!/usr/bin/env bash
# Installs what a make target needs and the machine lacks: system packages from
# Debian (with sudo, unless root), and the rest from conda-forge into .tools/.
# Usage: setup.sh build|plugins|detector|test
set -euo pipefail
cd "$(dirname "$0")/.."

debian_install() {
  local missing=() package sudo=()
  for package; do
    [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *"ok installed" ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian: make sure that its equivalents of these are installed: ${missing[*]}" >&2
    return 0
  fi
  ((EUID == 0)) || sudo=(sudo)
  echo "Installing ${missing[*]}"
  "${sudo[@]}" apt-get -qq update
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Takes COMMAND:PACKAGE pairs, for programs that may have come from elsewhere.
debian_install_commands() {
  local pair packages=()
  for pair; do
    command -v "${pair%%:*}" >/dev/null || packages+=("${pair#*:}")
  done
  debian_install "${packages[@]}"
}

conda_install() {
  [[ $(cat .tools/installed 2>/dev/null) != "$*" ]] || return 0
  local conda
  conda=$(command -v micromamba || command -v mamba || command -v conda) || {
    echo "Install micromamba (https://mamba.readthedocs.io), which fetches: $*" >&2
    return 1
  }
  echo "Installing $*"
  rm -rf .tools
  "$conda" create --quiet --yes --prefix "$PWD/.tools" --override-channels --channel conda-forge "$@"
  echo "$*" >.tools/installed
}

build() {
  command -v go >/dev/null || {
    echo "Install Go $(sed -n 's/^go //p' go.mod) or later (https://go.dev/dl)" >&2
    return 1
  }
  debian_install_commands npm:npm
}

plugins() {
  debian_install_commands gcc:build-essential pkg-config:pkg-config
  debian_install libgstreamer1.0-dev libgstreamer-plugins-base1.0-dev
}

detector() {
  plugins
  debian_install gstreamer1.0-libav
}

test() {
  build
  detector
  debian_install_commands ffmpeg:ffmpeg chromium:chromium javac:default-jdk-headless mvn:maven openssl:openssl ss:iproute2 \
    rsync:rsync systemd-analyze:systemd
  debian_install tzdata vlc-bin vlc-plugin-base fonts-dejavu-core python3-gi gir1.2-gstreamer-1.0 opencv-doc \
    gstreamer1.0-{tools,libav,plugins-{base,base-apps,good,bad,ugly}}
  conda_install golangci-lint=2.12.2 mediamtx=1.17.1 'onnxruntime-cpp=1.24.2=*cpu*' \
    kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16 kubernetes-helm=4.2.0 prometheus=2.34.0 docker-compose=5.5.1
  # conda-forge's Prometheus lacks promtool, and installing Debian's would start a server.
  [[ -x .tools/bin/promtool ]] || (cd .tools && apt-get -qq download prometheus &&
    dpkg-deb --fsys-tarfile prometheus_*.deb | tar -x --strip-components=2 ./usr/bin/promtool && rm prometheus_*.deb)
  deploy/pravega/classpath.sh >/dev/null
  deepstream/detecttest/models.sh >/dev/null
}

case ${1-} in
build | plugins | detector | test) "$1" ;;
*) echo "usage: $0 build|plugins|detector|test" >&2 && exit 2 ;;
esac
