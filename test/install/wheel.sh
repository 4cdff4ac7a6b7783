#!/usr/bin/env bash
# usage: wheel.sh BUILD PYTHON LIBDEVICE
# Builds the wheel with PYTHON's tools, installs it in a clean environment, and uses it there.
build=$(readlink -f "$1") python=$2 libdevice=$3
source "$(dirname "$0")/common.sh"

files_in() { "$python" -m zipfile -l "$1" | cut -d ' ' -f 1 | grep -v '/$' | sort; }

# In a folder beside BUILD, ccache has the library's objects already.
"$python" -m pip wheel --quiet --no-build-isolation --no-index --no-deps "$source" \
  --config-settings build-dir="$build-wheel" \
  --config-settings cmake.define.NEREID_LIBDEVICE="$libdevice"
wheel=$(echo nereid_jit-*.whl)
if in_conda; then
  echo "skipped auditwheel: the wheel needs the conda environment's libraries"
else
  PATH=$(dirname "$python"):$PATH # For patchelf.
  "$python" -m auditwheel show "$wheel" | tr '\n' ' ' >audit
  grep -q 'following platform tag: *"manylinux_2_34_x86_64"' audit || fail "$(cat audit)"
  "$python" -m auditwheel repair --plat manylinux_2_34_x86_64 "$wheel"
  repaired=$(echo wheelhouse/nereid_jit-*-manylinux_2_34_x86_64.whl)
  diff <(files_in "$wheel") <(files_in "$repaired") || fail "auditwheel grafted the files above"
  wheel=$repaired
fi

bytes=$(stat -c %s "$wheel")
echo "$wheel has $bytes bytes"
if in_conda; then
  echo "skipped the limit on that: conda-forge's LLVM is a quarter larger than a release's"
elif ((bytes >= 30000000)); then
  fail "the wheel must stay under 30 MB"
fi

"$python" -m venv --without-pip venv
"$python" -m pip --python venv/bin/python install --quiet --no-index "$wheel"
packages=$(echo "$scratch"/venv/lib/python*/site-packages)
check_binaries "$packages"/nereid/{libnereid.so.1,_core.*.so,bin/nereid}
[[ ! -e $packages/nereid/libnereid.so ]] || fail "the wheel has the library twice"
check_licences "$packages"/nereid_jit-*.dist-info/licenses
"$python" "$here/licence_expression.py" "$packages"/nereid_jit-*.dist-info

# The wheel needs no other package. NumPy alone is lent to it, so that this test needs no network.
export PATH=$scratch/venv/bin:/usr/bin:/bin
python -c 'import nereid'
ln -s "$("$python" -c 'import numpy; print(numpy.__path__[0])')"{,.libs} "$packages"
cp "$source"/kernels/{softmax,embedding}.py "$here/use_wheel.py" .
python -m nereid use_wheel.py
