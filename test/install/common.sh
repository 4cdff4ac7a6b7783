# What the tests of the installed tree and of the wheel share. Each works in $scratch.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
source=$(readlink -f "$here/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH LD_LIBRARY_PATH
export NEREID_CACHE_DIR=$scratch/cache

fail() { echo "FAILED: $*" >&2 && exit 1; }

in_conda() { [[ -x ${CONDA_PREFIX:-/none}/bin/mlir-tblgen ]]; }

# usage: check_versions FILE
# It needs no newer C or C++ library than RHEL 9 has.
check_versions() {
  local limit newest versions
  versions=$(readelf --version-info --wide "$1")
  for limit in GLIBC_2.34 GLIBCXX_3.4.29 CXXABI_1.3.13 GCC_7.0.0; do
    newest=$(grep -Eo "\b${limit%_*}_[0-9A-Z_.]+" <<<"$versions $limit" | sort -V | tail -1)
    [[ $newest == "$limit" ]] && continue
    nm --dynamic --undefined-only "$1" | grep -F "@$newest" >&2 || true
    fail "$1 needs $newest, which is newer than $limit: see lib/OldSystems.cpp"
  done
}

# usage: check_binaries FILE...
# Each is stripped, and loads only the installed libnereid and libraries that any system has.
check_binaries() {
  local file needs sections usual='linux-vdso|ld-linux|lib(c|dl|m|pthread|gcc_s|stdc\+\+|z)\.so'
  if in_conda; then
    echo "skipped the limits on libraries' versions: a conda environment has its own libraries"
    usual+='|libzstd\.so'
  fi
  for file; do
    needs=$(ldd "$file")
    if grep -Ev "$usual|libnereid.so.1 => $scratch/" <<<"$needs"; then
      fail "$file needs the libraries above"
    fi
    sections=$(readelf --sections "$file")
    [[ $sections != *.symtab* ]] || fail "$file isn't stripped"
    in_conda || check_versions "$file"
  done
}

# usage: check_licences FOLDER
check_licences() {
  local name
  for name in LICENSE NOTICE.md licenses; do
    diff -r "$source/$name" "$1/$name"
  done
}
