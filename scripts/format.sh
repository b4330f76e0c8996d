#!/usr/bin/env bash
# Run through ./dev format.
set -euo pipefail
cd "$(dirname "$0")/.."
git ls-files -z --cached --others --exclude-standard '*.[ch]' '*.[ch]pp' | xargs -0 clang-format -i
ruff format --quiet .
