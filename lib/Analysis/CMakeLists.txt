nereid_add_layer(Analysis
  Accesses.cpp Dependence.cpp Hazards.cpp Ranges.cpp Recomputable.cpp StrideRules.cpp Strides.cpp
  Trend.cpp)
