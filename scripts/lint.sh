#!/usr/bin/env bash
# Run through ./dev lint. Every check runs, so that one pass shows every finding.
set -uo pipefail
cd "$(dirname "$0")/.."

mapfile -t files < <(git ls-files --cached --others --exclude-standard -- "$@")
matching() { printf '%s\n' "${files[@]}" | grep -E "$1"; }
status=0

matching '\.[ch](pp)?$' | xargs -r clang-format --dry-run --Werror
((PIPESTATUS[1] == 0)) || status=1

if matching '\.py$' >/dev/null; then
  matching '\.py$' | xargs ruff format --check --quiet || status=1
  matching '\.py$' | xargs ruff check --quiet || status=1
  mypy || status=1
fi

matching '\.c(pp)?$' | xargs -r python scripts/run_clang_tidy.py build/lint "$DIALGYM_LINT_CACHE"
((PIPESTATUS[1] == 0)) || status=1

((status == 0)) && echo "lint: clean"
exit $status
