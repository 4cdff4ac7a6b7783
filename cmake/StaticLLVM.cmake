# Finds LLVM and MLIR 22 and defines `nereid_llvm`, which links their static archives.
#
# The packages' own targets pull in the shared libLLVM and z3, which a self-contained library
# can't have. So this file walks those targets and keeps only the archives.

# A compiler of LLVM's has the rest of it nearby, as one of a conda environment has all libraries.
file(REAL_PATH ${CMAKE_CXX_COMPILER} compiler)
cmake_path(SET compiler_prefix NORMALIZE ${compiler}/../..)
list(APPEND CMAKE_PREFIX_PATH ${compiler_prefix})
find_package(LLVM 22.1 QUIET CONFIG HINTS /usr/lib/llvm-22)
if(NOT LLVM_FOUND)
  nereid_report_missing("LLVM 22")
endif()
foreach(tool mlir-tblgen ld.lld)
  if(NOT EXISTS ${LLVM_TOOLS_BINARY_DIR}/${tool})
    nereid_report_missing(${LLVM_TOOLS_BINARY_DIR}/${tool})
  endif()
endforeach()
find_package(MLIR QUIET CONFIG HINTS ${LLVM_INSTALL_PREFIX})
if(NOT MLIR_FOUND)
  nereid_report_missing("MLIR 22")
endif()
if(NOT TARGET ZLIB::ZLIB OR NOT TARGET zstd::libzstd_shared)
  nereid_report_missing("zlib and zstd")
endif()
find_package(Threads REQUIRED)
list(APPEND CMAKE_MODULE_PATH ${LLVM_CMAKE_DIR} ${MLIR_CMAKE_DIR})

function(nereid_collect_archives result)
  set(pending ${ARGN})
  set(seen)
  set(archives)
  while(pending)
    list(POP_FRONT pending name)
    string(REGEX REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1" name "${name}")
    if(name IN_LIST seen OR NOT name MATCHES "^(LLVM|MLIR)." OR NOT TARGET ${name})
      continue()
    endif()
    list(APPEND seen ${name})
    get_target_property(archive ${name} LOCATION)
    if(archive) # An interface library has none.
      list(APPEND archives ${archive})
    endif()
    get_target_property(needs ${name} INTERFACE_LINK_LIBRARIES)
    if(needs)
      list(APPEND pending ${needs})
    endif()
  endwhile()
  set(${result} ${archives} PARENT_SCOPE)
endfunction()

nereid_collect_archives(archives
  MLIRArithToLLVM MLIRControlFlowToLLVM MLIRFuncToLLVM MLIRMathToLLVM MLIRSCFToControlFlow
  MLIRUBToLLVM MLIRVectorToLLVM MLIRBuiltinToLLVMIRTranslation MLIRLLVMToLLVMIRTranslation
  MLIRLLVMIRTransforms MLIRReconcileUnrealizedCasts MLIRTransforms MLIRParser MLIROptLib
  MLIRRewritePDL MLIRParallelCombiningOpInterface
  LLVMNVPTXCodeGen LLVM${LLVM_NATIVE_ARCH}CodeGen LLVM${LLVM_NATIVE_ARCH}AsmParser
  LLVMPasses LLVMLinker)

# A manylinux wheel may need the system's zlib, but not its zstd. conda-forge has no archive of it.
set(zstd zstd::libzstd_shared)
if(TARGET zstd::libzstd_static)
  set(zstd zstd::libzstd_static)
endif()

# lld resolves symbols between archives in any order.
add_library(nereid_lld INTERFACE)
target_link_options(nereid_lld INTERFACE
  -B${LLVM_TOOLS_BINARY_DIR} -fuse-ld=lld LINKER:--gc-sections,--as-needed)

add_library(nereid_llvm INTERFACE)
target_include_directories(nereid_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
target_link_libraries(nereid_llvm INTERFACE
  nereid_lld ${archives} ZLIB::ZLIB ${zstd} Threads::Threads ${CMAKE_DL_LIBS})
