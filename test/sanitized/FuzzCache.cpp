// Any bytes are a record that survives being written again, or a miss.

#include "Cache/DiskCache.h"
#include "Fuzzer.h"

namespace nereid::test {

using namespace runtime;

template <typename Record>
static void readAs(std::string_view bytes) {
  std::optional<Record> record = decode<Record>(bytes);
  if (!record)
    return;
  std::string again = encode(*record);
  require(again.size() == bytes.size() && decode<Record>(again), "a record didn't survive");
  if constexpr (std::is_same_v<Record, Choice>)
    require(record->config() == record->result.trials.at(record->result.best).config, "no trial");
}

void fuzz(std::string_view bytes) {
  // No mutation gets past the hash, so the bytes also stand for what follows it in a file.
  constexpr std::size_t kHeaderBytes = 24;
  std::optional<Envelope> envelope = disk::unseal(bytes);
  if (!envelope && bytes.size() >= kHeaderBytes)
    envelope = decode<Envelope>(bytes.substr(kHeaderBytes));
  if (!envelope)
    return;
  require(disk::unseal(disk::seal(*envelope)).has_value(), "a file didn't survive");
  readAs<compiler::Traits>(envelope->record);
  readAs<ArtifactRecord>(envelope->record);
  readAs<Choice>(envelope->record);
  readAs<Refusal>(envelope->record);
}

} // namespace nereid::test
