#!/usr/bin/env bash
# usage: wheel.sh BUILD PYTHON LIBDEVICE
# Builds the wheel with PYTHON's tools, installs it in a clean environment, and uses it there.
build=$(readlink -f "$1") python=$2 libdevice=$3
source "$(dirname "$0")/common.sh"

# In a folder beside BUILD, ccache has the library's objects already.
"$python" -m pip wheel --quiet --no-build-isolation --no-index --no-deps "$source" \
  --config-settings build-dir="$build-wheel" \
  --config-settings cmake.define.NEREID_LIBDEVICE="$libdevice"
wheel=$(echo nereid_jit-*.whl)
bytes=$(stat -c %s "$wheel")
echo "$wheel has $bytes bytes"
if [[ -x ${CONDA_PREFIX:-/none}/bin/mlir-tblgen ]]; then
  echo "skipped the limit on that: conda-forge's LLVM is a quarter larger than a release's"
elif ((bytes >= 30000000)); then
  fail "the wheel must stay under 30 MB"
fi

"$python" -m venv --without-pip venv
"$python" -m pip --python venv/bin/python install --quiet --no-index "$wheel"
packages=$(echo "$scratch"/venv/lib/python*/site-packages)
check_binaries "$packages"/nereid/{libnereid.so,_core.*.so,bin/nereid}
check_licences "$packages"/nereid_jit-*.dist-info/licenses

# The wheel needs no other package. NumPy alone is lent to it, so that this test needs no network.
export PATH=$scratch/venv/bin:/usr/bin:/bin
python -c 'import nereid'
ln -s "$("$python" -c 'import numpy; print(numpy.__path__[0])')"{,.libs} "$packages"
cp "$source"/kernels/{softmax,embedding}.py "$here/use_wheel.py" .
python -m nereid use_wheel.py
