#!/usr/bin/env bash
# Runs the sanitized programs that lie beside it, on any machine. Fails if any finds a fault.
#
#   run.sh [SECONDS [PROGRAM...]]   each fuzzer runs for SECONDS, by default 60
#
# An input that a fuzzer fails on is saved in findings/, and `./fuzz-npy FILE` replays it.
set -uo pipefail
cd "$(dirname "$(readlink -f "$0")")"

seconds=${1:-60}
programs=("${@:2}")
((${#programs[@]})) || programs=(tests-address tests-thread fuzz-source fuzz-npy fuzz-cache fuzz-pack)
mkdir -p findings logs

run() {
  case $1 in
  # The driver isn't instrumented, so TSan can't see how it orders its threads.
  tests-thread) CUDA_VISIBLE_DEVICES='' "./$1" '[runtime]' ;;
  tests-address) "./$1" '[runtime]' ;;
  *)
    mkdir -p "corpus/$1"
    [[ $1 == fuzz-pack ]] && bytes=131072 || bytes=16384
    "./$1" -max_total_time="$seconds" -timeout=25 -max_len=$bytes -print_final_stats=1 \
      -artifact_prefix="findings/$1-" "corpus/$1" "seeds/$1" &&
      grep -q 'DONE *cov:' "logs/$1" # Without coverage it would have searched blindly.
    ;;
  esac >"logs/$1" 2>&1
}

export -f run
export seconds
printf '%s\n' "${programs[@]}" | xargs -P "$(nproc)" -I {} bash -c '
  if run {}; then
    echo "{}: passed: $(grep -E "DONE|^All tests passed" logs/{})"
  else
    tail -n 60 logs/{} && echo "{}: FAILED, see $PWD/logs/{}" && exit 1
  fi'
