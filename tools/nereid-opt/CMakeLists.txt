add_executable(nereid-opt nereid-opt.cpp)
target_link_libraries(nereid-opt PRIVATE
  NereidSupport NereidDialect NereidAnalysis NereidTransforms NereidTarget)
