#include "CudaRecording.h"

namespace nereid::device::cuda {

std::shared_ptr<Recording> CudaBackend::beginCapture(void *stream) {
  return std::make_shared<CudaRecording>(*this, context, stream);
}

CudaRecording::CudaRecording(CudaBackend &backend, Context *context, void *stream)
    : backend(backend), context(context), origin(stream) {
  beforeCapture.record(stream);
  CUDA_CALL(cuStreamBeginCapture, stream, CaptureMode::ThreadLocal);
}

CudaRecording::~CudaRecording() {
  try {
    Pushed pushed(context);
    if (records)
      backend.retire(records, lastLaunch);
    if (keepsAny()) {
      beforeCapture.wait();
      lastLaunch->wait();
    }
    // The driver lets launches that are under way end.
    if (executable)
      CUDA_CALL(cuGraphExecDestroy, executable);
  } catch (const Error &) {
    return; // The context is lost or shutting down, and has taken its graphs along.
  }
}

void CudaRecording::finish() {
  Pushed pushed(context);
  Graph *graph = nullptr;
  CUDA_CALL(cuStreamEndCapture, origin, &graph);
  // Without it, a graph that leaves memory to a `Buffer` could be launched only once.
  constexpr unsigned long long kFreeOnLaunch = 1;
  Result result = api.cuGraphInstantiateWithFlags(&executable, graph, kFreeOnLaunch);
  api.cuGraphDestroy(graph);
  check(result, "cuGraphInstantiateWithFlags");
}

void CudaRecording::abandon() noexcept {
  if (api.cuCtxPushCurrent(context) != Result::Success)
    return;
  Graph *graph = nullptr;
  if (api.cuStreamEndCapture(origin, &graph) == Result::Success)
    api.cuGraphDestroy(graph);
  leave();
}

FaultBoard::Ledger &CudaRecording::ledger() {
  std::scoped_lock lock(mutex);
  if (!records)
    records = backend.faults.makeLedger();
  return *records;
}

/// Makes `stream` the ledger's reader, between the last launch and the next. The driver runs the
/// launches of one graph in order anyway.
void CudaRecording::handOver(void *stream) {
  std::shared_ptr<FaultBoard::Account> reader = backend.faults.accountOf(backend.keyOf(stream));
  if (reader == lastReader.lock())
    return;
  if (lastLaunch->isDone()) {
    backend.faults.assign(records, reader);
  } else {
    struct Handover {
      FaultBoard &board;
      std::shared_ptr<FaultBoard::Ledger> ledger;
      std::weak_ptr<FaultBoard::Account> reader;
    };
    auto run = [](void *given) {
      std::unique_ptr<Handover> handover(static_cast<Handover *>(given));
      handover->board.assign(handover->ledger, handover->reader.lock());
    };
    lastLaunch->precede(stream);
    auto *handover = new Handover{backend.faults, records, reader};
    if (Result result = api.cuLaunchHostFunc(stream, run, handover); result != Result::Success) {
      delete handover;
      fail(result, "cuLaunchHostFunc");
    }
  }
  lastReader = reader;
}

void CudaRecording::launch(void *stream) {
  Context *current = nullptr;
  CUDA_CALL(cuCtxGetCurrent, &current);
  if (current != context)
    throw Error(Error::Kind::Value,
                "a graph can be launched only in the CUDA context in which it was captured");
  std::scoped_lock lock(mutex);
  if (records)
    handOver(stream);
  Result result = api.cuGraphLaunch(executable, stream);
  if (records || keepsAny())
    lastLaunch->record(stream);
  check(result, "cuGraphLaunch");
}

} // namespace nereid::device::cuda
