#include "Tensors.h"

#include "nereid/Detail.h"
#include "nereid/Error.h"

namespace nereid::python {
namespace {

constinit Imported exportTensor("nereid._frameworks", "export");

/// How the objects of one Python type give their memory.
struct Protocol {
  PyObject *type = nullptr;
  const dlpack::ExchangeTable *table = nullptr; ///< The fast way, which runs no Python code.
  bool hasCapsule = false;                      ///< The way through `__dlpack__`.
};

Protocol findProtocol(nb::handle type) {
  nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  const dlpack::ExchangeTable *table = nullptr;
  if (PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api"))
    table = static_cast<dlpack::ExchangeTable *>(
        PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
  while (table && table->version.major != dlpack::kMajorVersion)
    table = table->older;
  return {type.inc_ref().ptr(), table && table->borrowView ? table : nullptr,
          nb::hasattr(type, "__dlpack__")};
}

/// Remembers the last few types, and keeps them alive so that their addresses stay theirs.
Protocol protocolOf(nb::handle type) {
  static constinit std::array<Protocol, 16> known;
  static constinit std::size_t next = 0;
  for (const Protocol &protocol : known)
    if (protocol.type == type.ptr())
      return protocol;
  Protocol protocol = findProtocol(type);
  Py_XDECREF(std::exchange(known[next++ % known.size()], protocol).type);
  return protocol;
}

/// Null for an empty tensor.
const void *memoryOf(const Tensor &tensor) {
  return tensor.extent().bytes() > 0 ? tensor.data() : nullptr;
}

/// Turns the exception of a framework that won't export a tensor into an `Error`.
[[noreturn]] void refuse(nb::python_error error) {
  if (!error.matches(PyExc_Exception))
    throw std::move(error);
  std::string reason = nb::str(error.value()).c_str();
  // PyTorch goes on with a C++ backtrace.
  throw Error(Error::Kind::Type, "DLPack can't view it: " + reason.substr(0, reason.find('\n')));
}

} // namespace

const dlpack::ExchangeTable *exchangeTableOf(nb::handle object) {
  return protocolOf(object.type()).table;
}

std::optional<Tensor> TensorReader::read(nb::handle object, const void *standsFor) {
  Protocol protocol = protocolOf(object.type());
  isReadOnly = false;
  if (!protocol.table)
    return protocol.hasCapsule ? std::optional(readCapsule(object, standsFor)) : std::nullopt;

  dlpack::View view;
  if (protocol.table->borrowView(object.ptr(), &view)) {
    nb::python_error error;
    // The slow way takes a little more, such as an empty tensor on PyTorch's meta device.
    if (protocol.hasCapsule && error.matches(PyExc_Exception))
      return readCapsule(object, standsFor);
    refuse(std::move(error));
  }
  Tensor tensor = detail::fromDLPack(view);
  itsStreams.add(
      tensor.device(), standsFor ? standsFor : memoryOf(tensor), protocol.table, object, [&] {
        void *handle = nullptr;
        if (protocol.table->currentStream(NEREID_DEVICE_CUDA, view.device.device_id, &handle))
          throw nb::python_error();
        return handle;
      });
  return tensor;
}

Tensor TensorReader::readCapsule(nb::handle object, const void *standsFor) {
  nb::object consumer = nb::none();
  if (const Stream *stream = itsStreams.gpuStream())
    consumer = nb::make_tuple(stream->device().index(),
                              reinterpret_cast<std::uintptr_t>(stream->handle()));
  PyObject *arguments[] = {object.ptr(), consumer.ptr()};
  nb::object exported =
      nb::steal(PyObject_Vectorcall(exportTensor.get().ptr(), arguments, 2, nullptr));
  if (!exported)
    refuse(nb::python_error());
  // A capsule that keeps its name frees the view when it is dropped.
  PyObject *capsule = capsules.emplace_back(exported[0]).ptr();
  const dlpack::View *view = nullptr;
  if (PyCapsule_IsValid(capsule, "dltensor")) {
    view = static_cast<dlpack::View *>(PyCapsule_GetPointer(capsule, "dltensor"));
  } else if (PyCapsule_IsValid(capsule, "dltensor_versioned")) {
    auto *versioned =
        static_cast<dlpack::VersionedView *>(PyCapsule_GetPointer(capsule, "dltensor_versioned"));
    if (versioned->version.major == dlpack::kMajorVersion) {
      view = &versioned->view;
      isReadOnly = (versioned->flags & dlpack::kReadOnlyFlag) != 0;
    }
  }
  if (!view)
    throw Error(Error::Kind::Type, "its __dlpack__ returned no capsule of DLPack 0 or 1");
  dlpack::View described = *view;
  if (nb::object code = exported[3]; !code.is_none())
    described.dtype.code = nb::cast<std::uint8_t>(code);
  Tensor tensor = detail::fromDLPack(described);
  nb::object framework = exported[1];
  itsStreams.add(tensor.device(), standsFor ? standsFor : memoryOf(tensor),
                 framework.is_none() ? nullptr : framework.ptr(), object,
                 [&] { return reinterpret_cast<void *>(nb::cast<std::uintptr_t>(exported[2])); });
  return tensor;
}

Argument TensorReader::locate(const Pointer &pointer, nb::handle neighbor) {
  const void *data = pointer.extent.bytes() > 0 ? pointer.data : nullptr;
  std::optional<Tensor> beside = read(neighbor, data);
  if (data && !beside)
    itsStreams.addHostMemory(data);
  // Every device reaches pinned memory.
  if (!data || !beside || (!beside->device().isCuda() && detail::isPinned(data)))
    return pointer;
  // As a tensor, so that the launch checks its device.
  return Argument(detail::Payload(Argument::Kind::Tensor, reinterpret_cast<std::uintptr_t>(data),
                                  pointer.dtype, pointer.extent, beside->device()));
}

} // namespace nereid::python
