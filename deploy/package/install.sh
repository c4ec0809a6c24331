#!/usr/bin/env bash
# Installs or removes Reel, from a built checkout or the unpacked tarball. Removing leaves
# the settings, the user and all video. With PREFIX /usr or /usr/local the service comes too.
# Usage: [PREFIX=/usr/local] [DESTDIR=] install.sh [install|uninstall]
set -euo pipefail
umask 022
PREFIX=$(realpath -ms "${PREFIX:-/usr/local}")
DESTDIR=${DESTDIR:+$(realpath -ms "$DESTDIR")}
cd "$(dirname "$(realpath "$0")")/../.."
root=$DESTDIR$PREFIX
unit=$root/lib/systemd/system/reel.service

is_system_wide() { [[ $PREFIX == /usr || $PREFIX == /usr/local ]]; }
manages_systemd() { is_system_wide && [[ -z $DESTDIR && -d /run/systemd/system ]]; }

# ~/.local/share/reel is where a user's video and key are.
manual=$root/share/$(is_system_wide && echo reel || echo doc/reel)

# Calls its argument with each file's mode, source and destination.
each_file() {
  local name
  for name in reel reel-detect reel-operator; do "$1" 755 bin/$name "$root/bin/$name"; done
  for name in libgstpravega.so libnvds_pravega_proto.so; do "$1" 644 lib/$name "$root/lib/reel/$name"; done
  "$1" 755 deploy/package/prepare-service.sh "$root/lib/reel/prepare-service"
  "$1" 644 deploy/package/completions/reel.bash "$root/share/bash-completion/completions/reel"
  "$1" 644 deploy/package/completions/reel.fish "$root/share/fish/vendor_completions.d/reel.fish"
  "$1" 644 deploy/package/completions/reel.zsh "$root/share/zsh/$([[ $PREFIX == /usr ]] && echo vendor-completions || echo site-functions)/_reel"
}

put() { install -D -m "$1" "$2" "$3"; }
take() { rm -f "$3"; }

# GStreamer looks beside its own library and in ~/.local/share, but not in /usr/local.
plugin_link() {
  if ! is_system_wide; then
    echo "$root/share/gstreamer-1.0/plugins/libgstpravega.so"
  elif gstreamer=$(/sbin/ldconfig -p | awk '$1 == "libgstreamer-1.0.so.0" && !found++ { print $NF }') && [[ $gstreamer ]]; then
    echo "$DESTDIR$(dirname "$(realpath "$gstreamer")")/gstreamer-1.0/libgstpravega.so"
  fi
}

install_reel() {
  each_file put
  rm -rf "$manual"/{docs,examples,deploy}
  mkdir -p "$manual"
  find ./*.md LICENSE docs examples deploy/monitoring -type f ! -name '*.go' -exec cp --parents --no-preserve=mode -t "$manual" {} +
  if [[ $link ]]; then
    mkdir -p "$(dirname "$link")"
    ln -sfr "$root/lib/reel/libgstpravega.so" "$link"
  else
    echo "GStreamer is not installed. Run this again when it is, so that it finds the plugin." >&2
  fi
  is_system_wide || return 0
  sed "s|/usr/|$PREFIX/|" deploy/package/reel.service | put 644 /dev/stdin "$unit"
  [[ -e $DESTDIR/etc/reel/reel.env ]] || put 640 deploy/package/reel.env "$DESTDIR/etc/reel/reel.env"
  [[ $DESTDIR ]] || "$root/lib/reel/prepare-service"
  if manages_systemd; then
    systemctl daemon-reload
    systemctl try-restart reel
    echo "To run Reel now and at every boot: systemctl enable --now reel"
  fi
}

uninstall_reel() {
  if manages_systemd && [[ -e $unit ]]; then systemctl disable --now reel; fi
  # The link may have passed to another installation since.
  if [[ $link -ef $root/lib/reel/libgstpravega.so ]]; then rm "$link"; fi
  each_file take
  rm -rf "$unit" "$manual"/{docs,examples,deploy,*.md,LICENSE}
  for folder in "$root/lib/reel" "$manual"; do
    [[ ! -d $folder ]] || rmdir --ignore-fail-on-non-empty "$folder"
  done
  if manages_systemd; then systemctl daemon-reload; fi
}

link=$(plugin_link)
case ${1:-install} in
install | uninstall) "${1:-install}_reel" ;;
*) echo "usage: $0 [install|uninstall]" >&2 && exit 2 ;;
esac
