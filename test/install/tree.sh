#!/usr/bin/env bash
# usage: tree.sh BUILD
# Builds and runs the examples with GCC, against an installed tree that was moved and against CPack's.
build=$(readlink -f "$1")
source "$(dirname "$0")/common.sh"

cmake --install "$build" --prefix "$scratch/first" --strip >/dev/null
mv first moved
cpack --config "$build/CPackConfig.cmake" -B "$scratch/packed"
mkdir unpacked
tar -xf packed/nereid-*.tar.gz -C unpacked --strip-components 1
du -h packed/nereid-*.tar.gz

if nm --demangle "$build/lib/libnereid-runtime.so.1" | grep -E '\b(llvm|mlir)::'; then
  fail "libnereid-runtime holds the symbols above"
fi

mkdir project c-project
cp "$here/c/CMakeLists.txt" "$source/examples/softmax.c" c-project
cp "$here"/{CMakeLists.txt,first_release.cpp,packed.cpp} "$source/examples/saxpy.cpp" project
for tree in "$scratch"/{moved,unpacked}; do
  "$tree/bin/nereid" info
  check_binaries "$tree/bin/nereid" "$tree"/lib*/libnereid{,-runtime}.so.1
  small=$(echo "$tree"/lib*/libnereid-runtime.so.1)
  (($(stat -c %s "$small") < 3000000)) || fail "$small must stay under 3 MB"
  check_licences "$tree/share/doc/Nereid"

  cmake -G Ninja -S project -B "$tree-build" -DCMAKE_CXX_COMPILER=g++ -DCMAKE_PREFIX_PATH="$tree" \
    -DCMAKE_CXX_FLAGS="-Wall -Wextra -Werror" --log-level=WARNING
  ninja -C "$tree-build"
  "$tree-build/first-release"
  NEREID_RECORD=$tree-recorded "$tree-build/saxpy"
  "$tree/bin/nereid" pack -o saxpy.pack --add "$tree-recorded"
  "$tree-build/packed" saxpy.pack
  ldd "$tree-build/packed" | grep -F libnereid.so && fail "Nereid::runtime brings the compiler"
  # LLVM's headers may well be on this machine, so ask which ones the compiler read.
  ninja -C "$tree-build" -t deps >headers
  grep -q "$tree/include/nereid/Nereid.h" headers || fail "the example didn't use $tree"
  if grep -E "/(llvm|mlir|cuda)[^/]*/|$source/" headers; then
    fail "the example read the headers above"
  fi

  for language in C CXX; do
    CC=gcc CXX=g++ cmake -G Ninja -S c-project -B "$tree-$language" -DLANGUAGE=$language \
      -DCMAKE_PREFIX_PATH="$tree" --log-level=WARNING
    ninja -C "$tree-$language"
    "$tree-$language/softmax"
  done
  ninja -C "$tree-CXX" -t commands | grep -e '-std=c++17' >/dev/null || fail "Nereid::c left C++17"

  libraries=$(dirname "$tree"/lib*/libnereid.so)
  release=$("$tree/bin/nereid" --version | cut -d ' ' -f 2)
  cmake -G Ninja -S "$here/versions" -B "$tree-versions" -DCMAKE_CXX_COMPILER=g++ \
    -DCMAKE_PREFIX_PATH="$tree" -DRELEASE="$release" --log-level=WARNING
  PKG_CONFIG_PATH=$libraries/pkgconfig pkg-config --exact-version="$release" nereid
  [[ $(readelf --version-info "$libraries/libnereid.so") == *"Name: NEREID_${release%.*}"* ]] ||
    fail "the C++ symbols don't have the version of $release"

  # shellcheck disable=SC2046
  gcc c-project/softmax.c $(PKG_CONFIG_PATH=$libraries/pkgconfig pkg-config --cflags --libs nereid)
  LD_LIBRARY_PATH=$libraries ./a.out
done
