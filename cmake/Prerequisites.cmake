# Says what to install when a tool is missing. Someone who runs `pip install` may have no checkout,
# and so no ./dev.

function(nereid_report_missing what)
  message(FATAL_ERROR
    "Building Nereid needs ${what}. On Debian 12, run ./dev build, or:\n"
    "  sudo apt-get install clang-22 lld-22 llvm-22-dev libmlir-22-dev mlir-22-tools libzstd-dev"
    " zlib1g-dev python3-dev\n"
    "Elsewhere, conda-forge has all of it, and the sources' environment.yml lists the packages:\n"
    "  conda env create -f environment.yml && conda activate nereid\n"
    "For an LLVM 22 of your own, name its clang in CC and CXX.")
endfunction()
