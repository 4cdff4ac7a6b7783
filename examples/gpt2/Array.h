#ifndef GPT2_ARRAY_H
#define GPT2_ARRAY_H

#include <nereid/Nereid.h>

#include <numeric>

namespace gpt2 {

/// A row-major tensor that owns its memory.
class Array : public nereid::Tensor {
public:
  Array(const nereid::Stream &stream, nereid::DType dtype, nereid::Sizes shape)
      : Array(nereid::Buffer(stream, std::accumulate(shape.begin(), shape.end(), sizeOf(dtype),
                                                     std::multiplies())),
              dtype, shape) {}

  std::size_t bytes() const { return memory.bytes(); }

private:
  Array(nereid::Buffer buffer, nereid::DType dtype, nereid::Sizes shape)
      : Tensor(buffer.view(dtype, shape)), memory(std::move(buffer)) {}

  nereid::Buffer memory;
};

/// Waits for the stream, and returns the elements of a contiguous tensor.
template <typename Element>
std::vector<Element> download(const nereid::Stream &stream, const nereid::Tensor &tensor) {
  std::vector<Element> elements(tensor.elements());
  stream.copy(elements.data(), tensor.data(), elements.size() * sizeof(Element));
  stream.synchronize();
  return elements;
}

} // namespace gpt2

#endif // GPT2_ARRAY_H
