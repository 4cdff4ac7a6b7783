#include "Scratch.h"

#include "Tensors.h"

namespace nereid::python {

static constinit Imported allocateScratch("nereid.torch._dispatch", "allocate_scratch");

TorchAllocator::TorchAllocator(nb::handle like) : like(like), table(exchangeTableOf(like)) {}

void *TorchAllocator::allocate(std::size_t bytes, const Stream &stream) {
  auto size = static_cast<std::int64_t>(bytes);
  dlpack::View model{.device = detail::toDLPack(stream.device()),
                     .ndim = 1,
                     .dtype = detail::toDLPack(DType::U8),
                     .shape = &size};
  dlpack::VersionedView *made = nullptr;
  auto ignoreError = [](void *, const char *, const char *) {};
  if (table && table->allocate(&model, &made, nullptr, ignoreError) == 0)
    return views.emplace(static_cast<std::byte *>(made->view.data) + made->view.byte_offset, made)
        .first->first;

  // This way is slower, but it tells a lack of room from other failures.
  Relocked lock(thread);
  nb::object tensor = allocateScratch.get()(like, bytes);
  std::optional<Tensor> view = TensorReader().read(tensor);
  return view ? tensors.emplace(view->data(), std::move(tensor)).first->first : nullptr;
}

void TorchAllocator::deallocate(void *data, std::size_t, const Stream &) noexcept {
  if (auto found = views.extract(data))
    return found.mapped()->deleter(found.mapped());
  Relocked lock(thread);
  tensors.erase(data);
}

} // namespace nereid::python
