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

# usage: check_binaries FILE...
# Each is stripped, and loads only the installed libnereid and libraries that any system has.
check_binaries() {
  local file needs sections usual='linux-vdso|ld-linux|lib(c|dl|m|pthread|gcc_s|stdc\+\+|z|zstd)\.so'
  for file; do
    needs=$(ldd "$file")
    if grep -Ev "$usual|libnereid.so => $scratch/" <<<"$needs"; then
      fail "$file needs the libraries above"
    fi
    sections=$(readelf --sections "$file")
    [[ $sections != *.symtab* ]] || fail "$file isn't stripped"
  done
}

# usage: check_licences FOLDER
check_licences() {
  local name
  for name in LICENSE NOTICE.md licenses; do
    diff -r "$source/$name" "$1/$name"
  done
}
