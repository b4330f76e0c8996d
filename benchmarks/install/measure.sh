#!/usr/bin/env bash
# usage: measure.sh WHEEL [DIALGYM...]
# Times the way from the wheel's file to a first score, with the python3 on PATH. Then times the build of a new encoder,
# with the CMake and compiler on PATH, against the wheel's SDK and against that of each other DIALGYM executable.
set -euo pipefail
wheel=$(realpath "$1")
mapfile -t others < <(for program in "${@:2}"; do realpath "$program"; done)
directory=$(mktemp -d)
trap 'rm -rf "$directory"' EXIT
cd "$directory"

# measure LABEL COMMAND...
measure() {
  local TIMEFORMAT="$1: %R s elapsed, %U s user, %S s system"
  time "${@:2}" >/dev/null
}

echo "wheel: $(stat --format=%s "$wheel") bytes"
measure "create a virtual environment" python3 -m venv venv
measure "pip install" venv/bin/pip install --quiet --disable-pip-version-check "$wheel"
measure "first score" venv/bin/dialgym run --task demo/env3 --policy slot-shared

for program in "$directory/venv/bin/dialgym" "${others[@]}"; do
  echo "$program"
  rm -rf mine
  "$program" new encoder mine >/dev/null
  measure "  configure" cmake -S mine -B mine/build
  measure "  first build" cmake --build mine/build
  echo "// An edit." >>mine/encoder.cpp
  measure "  rebuild" cmake --build mine/build
done
