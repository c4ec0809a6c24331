#!/usr/bin/env bash
# Packs a built checkout into dist/: a tarball, and a .deb of what its installer lays out.
set -euo pipefail
umask 022
cd "$(dirname "$0")/../.."
version=$(bin/reel --version | cut -d ' ' -f 2)
architecture=$(dpkg --print-architecture)
name=reel-$version-linux-$architecture
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tree=$work/$name
package=$work/debian/reel

licences_of_modules() {
  local module folder file
  go list -tags gstreamer -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/... ./gstplugin/plugin | sort -u |
    while read -r module folder; do
      for file in "$folder"/{LICEN[CS]E,COPYING,NOTICE}*; do
        [[ ! -f $file ]] || printf '## %s\n\n```\n%s\n```\n\n' "$module" "$(<"$file")"
      done
    done
}

lay_out_tree() {
  local file
  mkdir -p "$tree"/{bin,lib}
  for file in bin/reel{,-detect,-operator} lib/lib{gstpravega,nvds_pravega_proto}.so; do
    strip --strip-unneeded -o "$tree/$file" "$file"
  done
  tar -c --exclude '*.go' --exclude testdata ./*.md LICENSE docs examples deploy | tar -x -C "$tree"
  { printf '# The Go modules in these programs\n\n' && licences_of_modules; } >"$tree/THIRD-PARTY.md"
  ln -s deploy/package/install.sh "$tree/install.sh"
}

make_deb() {
  local binaries libraries
  PREFIX=/usr DESTDIR=$package "$tree/install.sh"
  install -D -m 644 deploy/package/debian/copyright -t "$package/usr/share/doc/reel"
  install -D -m 755 deploy/package/debian/{postinst,prerm,postrm} -t "$package/DEBIAN"
  echo /etc/reel/reel.env >"$package/DEBIAN/conffiles"
  (cd "$package" && find usr -type f -exec md5sum {} + >DEBIAN/md5sums)
  binaries=("$package"/usr/bin/reel-* "$package"/usr/lib/reel/libgstpravega.so)
  libraries=$(cd "$work" && touch debian/control && dpkg-shlibdeps -O --warnings=0 "${binaries[@]}")
  # GStreamer refuses a plugin that was built for a later minor version.
  sed -e "s/@VERSION@/$version/; s/@ARCHITECTURE@/$architecture/; s/@SIZE@/$(du -sk "$package" | cut -f 1)/" \
    -e "s/@LIBRARIES@/${libraries#*=}/; s/@GSTREAMER@/$(pkg-config --modversion gstreamer-1.0 | cut -d . -f 1,2)/" \
    deploy/package/debian/control >"$package/DEBIAN/control"
  dpkg-deb --root-owner-group -Zzstd --build "$package" "dist/reel_${version}_$architecture.deb" >/dev/null
}

lay_out_tree
mkdir -p dist
rm -f dist/reel[-_]*
tar -cz --owner 0 --group 0 --mode go-w,a+rX -f "dist/$name.tar.gz" -C "$work" "$name" &
tarball=$!
make_deb
wait $tarball
ls dist/*
