nereid_add_layer(Target
  BackEnd.cpp
  CodeGen.cpp
  ConvertToLLVM.cpp
  Host/LowerForHost.cpp
  Host/Metering.cpp
  Host/Resumable.cpp
  Libdevice.cpp
  Lowering.cpp
  NVPTX/Errata.cpp
  NVPTX/LowerForNVPTX.cpp
  NVPTX/Math.cpp
  NVPTX/Memory.cpp
  Pipelines.cpp
  SmallFloats.cpp)
nereid_embed(NereidTarget libdevice ${NEREID_LIBDEVICE})
