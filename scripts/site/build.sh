#!/usr/bin/env bash
# usage: build.sh OUTPUT_DIRECTORY. Run through ./dev docs. A broken link or docstring, or a page that the README does
# not list, is an error.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
exec python -m sphinx --quiet --fail-on-warning --fresh-env --conf-dir "$root/scripts/site" \
  --doctree-dir "$1-doctrees" "$root" "$1"
