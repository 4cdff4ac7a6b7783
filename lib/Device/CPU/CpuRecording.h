#ifndef NEREID_DEVICE_CPU_CPURECORDING_H
#define NEREID_DEVICE_CPU_CPURECORDING_H

#include "nereid/Device/Faults.h"
#include "nereid/Device/Recording.h"

#include <array>

namespace nereid::device::cpu {

/// A list of launches, copies and fills. Captured streams share it, since the order in which they
/// were given their work is one that their events allow.
class CpuRecording : public Recording {
public:
  /// Returns the fault that it reports, if any.
  using Step = std::function<std::optional<Error>()>;

  /// Null unless the stream is being captured.
  static std::shared_ptr<CpuRecording> of(void *stream);

  void add(Step step);
  void *operatorRecord(FaultBoard::Describe how);

  void finish() override {}
  void abandon() noexcept override {}
  /// As on a GPU, a fault stops no later step. It throws the first at the end.
  void launch(void *stream) override;

private:
  std::mutex mutex; ///< Launches take turns, as they share scratch memory and the record.
  std::vector<Step> steps;
  alignas(16) std::array<std::uint32_t, FaultBoard::kRecordBytes / 4> record{};
  FaultBoard::Describe describe = nullptr;
};

} // namespace nereid::device::cpu

#endif // NEREID_DEVICE_CPU_CPURECORDING_H
