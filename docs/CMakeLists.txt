# build/docs/dialect.md: the reference of the ops and the passes, from their definitions.

set(definitions ${PROJECT_SOURCE_DIR}/include/nereid)
file(GLOB_RECURSE inputs CONFIGURE_DEPENDS ${definitions}/*.td ${definitions}/Stable.h)
add_custom_command(OUTPUT dialect.md DEPENDS generate_dialect.py ${inputs}
  COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/generate_dialect.py dialect.md
          ${LLVM_TOOLS_BINARY_DIR}/llvm-tblgen ${PROJECT_SOURCE_DIR}/include ${MLIR_INCLUDE_DIRS})
add_custom_target(nereid-docs ALL DEPENDS dialect.md)
