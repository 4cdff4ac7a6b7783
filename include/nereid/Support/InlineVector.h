#ifndef NEREID_SUPPORT_INLINEVECTOR_H
#define NEREID_SUPPORT_INLINEVECTOR_H

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>

namespace nereid {

/// `llvm::SmallVector`, for the layers that go without LLVM. It allocates only for more than `N`
/// elements, so that a launch doesn't.
template <typename T, std::size_t N>
class InlineVector {
  static_assert(std::is_trivially_destructible_v<T>);

public:
  InlineVector() {} // NOLINT(modernize-use-equals-default): that would zero the storage.
  InlineVector(std::initializer_list<T> elements) { append(elements); }
  explicit InlineVector(std::size_t size) { resize(size); }
  InlineVector(const InlineVector &other) { append(other); }
  InlineVector &operator=(const InlineVector &other) {
    if (this != &other)
      assign(other);
    return *this;
  }
  ~InlineVector() { release(); }

  std::size_t size() const { return count; }
  bool empty() const { return count == 0; }
  T *data() { return first; }
  const T *data() const { return first; }
  T *begin() { return first; }
  const T *begin() const { return first; }
  T *end() { return first + count; }
  const T *end() const { return first + count; }
  T &operator[](std::size_t index) { return first[index]; }
  const T &operator[](std::size_t index) const { return first[index]; }
  T &back() { return first[count - 1]; }

  void reserve(std::size_t wanted) {
    if (wanted > room) [[unlikely]]
      grow(wanted);
  }
  T &push_back(T element) {
    reserve(count + 1);
    return *std::construct_at(first + count++, element);
  }
  /// The elements are another's.
  void append(std::span<const T> elements) {
    reserve(count + elements.size());
    std::uninitialized_copy(elements.begin(), elements.end(), end());
    count += elements.size();
  }
  void append(std::initializer_list<T> elements) {
    for (const T &element : elements)
      push_back(element);
  }
  void assign(std::span<const T> elements) {
    clear();
    append(elements);
  }
  void resize(std::size_t size, T filler = T()) {
    while (count < size)
      push_back(filler);
    count = size;
  }
  T pop_back() { return first[--count]; }
  void clear() { count = 0; }

private:
  [[gnu::noinline]] void grow(std::size_t wanted) {
    T *grown = std::allocator<T>().allocate(2 * wanted);
    std::uninitialized_copy_n(first, count, grown);
    release();
    first = grown;
    room = 2 * wanted;
  }
  void release() {
    if (room > N)
      std::allocator<T>().deallocate(first, room);
  }

  alignas(T) std::byte storage[N * sizeof(T)]; // NOLINT(bugprone-sizeof-expression)
  T *first = reinterpret_cast<T *>(storage);
  std::size_t count = 0, room = N;
};

} // namespace nereid

#endif // NEREID_SUPPORT_INLINEVECTOR_H
