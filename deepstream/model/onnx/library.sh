#!/usr/bin/env bash
# Prints the path of ONNX Runtime's library for the CPU, fetching it from conda-forge on first use.
set -euo pipefail

library=lib/libonnxruntime.so.1
prefix=$(realpath "$(dirname "$0")/../../..")/.tools
[[ -e $prefix/$library ]] || prefix=${XDG_CACHE_HOME:-$HOME/.cache}/reel/onnxruntime
if [[ ! -e $prefix/$library ]]; then
  if ! type micromamba >/dev/null; then
    echo "Install micromamba (https://mamba.readthedocs.io), which fetches ONNX Runtime." >&2
    exit 1
  fi
  micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge 'onnxruntime-cpp=1.24.2=*cpu*' >&2
fi
echo "$prefix/$library"
