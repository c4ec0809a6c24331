#!/usr/bin/env bash
# Prints the Java class path of Pravega's servers and client, fetching the jars on first use.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
version=$(cat "$here/pom.xml" "$here/LoopbackOnly.java" "$here/errors-only.xml" | sha256sum | cut -c1-12)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/reel/pravega-$version

mkdir -p "$cache"
exec 9>"$cache/lock"
flock 9
if [[ ! -e $cache/complete ]]; then
  if ! type mvn javac >/dev/null; then
    echo "Pravega needs JDK 17 and Maven; 'make test' installs them." >&2
    exit 1
  fi
  echo "Fetching Pravega (130 MB) into $cache" >&2
  mvn --batch-mode --quiet --file "$here/pom.xml" dependency:copy-dependencies -DoutputDirectory="$cache/jars" >&2
  javac -d "$cache/classes" "$here/LoopbackOnly.java"
  cp "$here/errors-only.xml" "$cache/classes"
  touch "$cache/complete"
fi
echo "$cache/classes:$cache/jars/*"
