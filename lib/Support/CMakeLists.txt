nereid_add_layer(Support Constant.cpp DType.cpp Error.cpp HostLibdevice.cpp Libdevice.cpp Mapping.cpp Settings.cpp)
