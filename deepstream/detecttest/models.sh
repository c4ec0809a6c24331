#!/usr/bin/env bash
# Prints the folder of the models and footage that the detector is tested with, making them on first use.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
version=$(cat "$here/models.sh" "$here/export.py" | sha256sum | cut -c1-12)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/reel
models=$cache/test-models-$version
torch=$cache/export-env

mkdir -p "$models"
exec 9>"$cache/test-models.lock"
flock 9
if [[ ! -e $models/complete ]]; then
  echo "Exporting the detector's test models (500 MB to fetch) into $models" >&2
  if [[ ! -e $torch/complete ]]; then
    rm -rf "$torch"
    micromamba create --quiet --yes --prefix "$torch" --override-channels --channel conda-forge \
      pytorch-cpu=2.10.0 transformers=5.9.0 timm=1.0.27 onnx=1.21.0 pillow >&2
    touch "$torch/complete"
  fi
  # People crossing a campus, from OpenCV's samples: 768x576, 10 frames a second.
  ffmpeg -nostdin -v error -y -i /usr/share/doc/opencv-doc/examples/data/vtest.avi -t 20 \
    -c:v libx264 -preset veryfast -crf 20 -g 20 -pix_fmt yuv420p "$models/people.mp4"
  ffmpeg -nostdin -v error -y -i "$models/people.mp4" -vf 'select=eq(n\,0)+eq(n\,150)' -fps_mode passthrough "$models/people-%d.png"
  "$torch/bin/python" -W ignore "$here/export.py" "$models" >&2
  touch "$models/complete"
fi
echo "$models"
