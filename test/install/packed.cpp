// Runs what saxpy.cpp has recorded, on another size, without the compiler.

#include <nereid/Nereid.h>

using namespace nereid;

int main(int argc, char **argv) {
  Stream stream(Device::preferred());
  float values[] = {1, 2, 3};
  Buffer x(stream, sizeof values);
  stream.copy(x.data(), values, sizeof values);
  Tensor both = x.view(DType::F32, {3});
  Module::fromPack(argv[argc - 1]).kernel("saxpy").launch(stream, {1}, 2.0, both, both, 3, 1024);
  stream.copy(values, x.data(), sizeof values);
  stream.synchronize();
  return values[2] == 9 ? 0 : 1;
}
