#include "CpuRecording.h"

namespace nereid::device::cpu {

std::shared_ptr<CpuRecording> CpuRecording::of(void *stream) {
  return std::static_pointer_cast<CpuRecording>(recordingOf(Device::cpu(), stream));
}

void CpuRecording::add(Step step) {
  std::scoped_lock lock(mutex);
  steps.push_back(std::move(step));
}

void *CpuRecording::operatorRecord(FaultBoard::Describe how) {
  std::scoped_lock lock(mutex);
  describe = how;
  return record.data();
}

void CpuRecording::launch(void *stream) {
  std::scoped_lock lock(mutex);
  record = {};
  std::optional<Error> first;
  for (const Step &step : steps) {
    std::optional<Error> fault = step();
    if (!first)
      first = record[0] != 0 ? describe(record.data()) : fault;
  }
  if (first)
    throw Error(*first);
}

} // namespace nereid::device::cpu
