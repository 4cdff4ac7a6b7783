#!/usr/bin/env bash
# usage: run.sh BUILD
# Installs the build, moves the tree, and builds and runs the example against it with g++.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export NEREID_CACHE_DIR=$scratch/cache

cmake --install "$1" --prefix "$scratch/first" --strip
mv "$scratch/first" "$scratch/moved"
"$scratch/moved/bin/nereid" info
if ldd "$scratch"/moved/lib*/libnereid.so | grep -E 'LLVM|MLIR|z3|python|cuda'; then
  echo "the library isn't self-contained" >&2
  exit 1
fi

mkdir "$scratch/project"
cp "$here/CMakeLists.txt" "$here/../../examples/saxpy.cpp" "$scratch/project"
cmake -G Ninja -S "$scratch/project" -B "$scratch/build" -DCMAKE_CXX_COMPILER=g++ \
  -DCMAKE_PREFIX_PATH="$scratch/moved"
ninja -C "$scratch/build"
"$scratch/build/saxpy"
