# What ./dev needs, for systems whose own packages lack LLVM 22, such as Ubuntu and RHEL:
#
#   conda env create -f environment.yml && conda activate nereid
name: nereid
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22.1
  - clangxx=22.1
  - lit=22.1
  - lld=22.1
  - llvmdev=22.1
  - mlir=22.1
  - catch2=2
  - ccache
  - cmake>=3.25
  - gxx # The tests build programs against the library with it.
  - ninja
  - nlohmann_json
  - pkg-config
  - python=3.12
  - zlib
  - zstd
