nereid_add_layer(Device
  Backend.cpp Buffer.cpp Device.cpp Faults.cpp Interrupts.cpp Stream.cpp Targets.cpp Tensor.cpp
  Threads.cpp Timer.cpp
  CPU/CpuBackend.cpp CPU/Linker.cpp CPU/Scheduler.cpp
  CUDA/Contexts.cpp CUDA/CudaBackend.cpp CUDA/Driver.cpp CUDA/Modules.cpp CUDA/Pinned.cpp
  CUDA/Sparse.cpp)
