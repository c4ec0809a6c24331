#!/usr/bin/env bash
# Runs every fuzz target for a while. Usage: fuzz.sh DURATION
set -euo pipefail
cd "$(dirname "$0")/.."
git grep -o '^func Fuzz[A-Za-z0-9]*' -- '*_test.go' | while IFS=: read -r file declaration; do
  target=${declaration#func }
  echo "== $(dirname "$file") $target"
  go test -run '^$' -fuzz "^$target\$" -fuzztime "$1" "./$(dirname "$file")" </dev/null | tail -n 20 | grep -v '^fuzz: '
done
