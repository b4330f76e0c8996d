#!/usr/bin/env bash
# Fuzzes a parser with libFuzzer, under the sanitizers: ./dev exec tests/fuzzing/fuzz.sh TARGET [SECONDS]
set -euo pipefail
shopt -s extglob
cd "$(dirname "$0")/../.."

libraries=(-lz)
case ${1:-} in
  act) sources=(plugins/common/dialogue/*.cpp plugins/domains/slot_filling/!(plugin|text*).cpp) libraries=(-lSQLiteCpp -lsqlite3) ;;
  checkpoint) sources=(platform/runtime/{results/checkpoint,env/action}.cpp platform/runtime/support/{atomic_file_writer,files}.cpp) ;;
  json) sources=(platform/runtime/support/{atomic_file_writer,files,json}.cpp) ;;
  pickle) sources=(plugins/domains/multiwoz/data/pickle.cpp) ;;
  request) sources=(platform/sessions/request.cpp platform/runtime/support/{atomic_file_writer,files,json,text}.cpp) ;;
  state) sources=(plugins/policies/{linear-values/*,gp-sarsa/{gp_sarsa,kernel},lspi/{lspi,replay_format}}.cpp plugins/common/{memory_limit,rl}/*.cpp) ;;
  tool_call) sources=(platform/text/tool_json.cpp platform/runtime/support/{atomic_file_writer,files,json,text}.cpp) ;;
  *) echo "usage: $0 act|checkpoint|json|pickle|request|state|tool_call [SECONDS]" >&2; exit 2 ;;
esac
work=build/fuzz/$1
mkdir -p "$work/corpus"
prefix=$(dirname "$(type -P clang++)")/..
flags=(-std=c++23 -O1 -gline-tables-only -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)

objects=()
for source in "${sources[@]}" "$(find tests -name "$1_fuzzer.cpp")" tests/fuzzing/libfuzzer.cpp; do
  objects+=("$work/$(basename "$source").o")
  ccache clang++ "${flags[@]}" -D_GLIBCXX_ASSERTIONS -I{.,tests,sdk/include,plugins/common,plugins/domains,plugins/policies} \
    -isystem"$prefix"/include{,/eigen3} -c "$source" -o "${objects[-1]}"
done
clang++ "${flags[@]}" "${objects[@]}" -L"$prefix/lib" "${libraries[@]}" -o "$work/fuzzer"
exec "$work/fuzzer" -max_total_time="${2:-600}" -max_len=300000 -timeout=25 -artifact_prefix="$work/" "$work/corpus"
