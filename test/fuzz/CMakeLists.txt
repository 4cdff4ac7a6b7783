add_library(NereidCampaign STATIC Campaign.cpp)
target_link_libraries(NereidCampaign PUBLIC NereidToolSupport)

# It sees the public API alone.
add_executable(nereid-fuzz
  nereid-fuzz.cpp Arithmetic.cpp Blocks.cpp Evaluator.cpp Loops.cpp Memory.cpp Races.cpp
  Statements.cpp ProductLoops.cpp Products.cpp Windows.cpp)
target_link_libraries(nereid-fuzz PRIVATE NereidCampaign)
add_test(NAME fuzz-kernels COMMAND nereid-fuzz --count 100)
add_test(NAME fuzz-products COMMAND nereid-fuzz --products --count 100)
add_test(NAME fuzz-loops COMMAND nereid-fuzz --loops --seed 1000 --count 300)
add_test(NAME fuzz-reproducible COMMAND nereid-fuzz --seed 5000 --count 40)
set_tests_properties(fuzz-reproducible PROPERTIES ENVIRONMENT NEREID_REPRODUCIBLE=1)

add_executable(nereid-fuzz-analyses nereid-fuzz-analyses.cpp)
target_link_libraries(nereid-fuzz-analyses PRIVATE
  NereidCampaign NereidSupport NereidDialect NereidAnalysis)
add_test(NAME fuzz-analyses COMMAND nereid-fuzz-analyses --count 20000)
