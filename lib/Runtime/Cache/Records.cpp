#include "Cache/Records.h"

#include "nereid/Launch/Archive.h"

namespace nereid::runtime {

void fields(auto &archive, compiler::Traits &traits) {
  auto &[elements, access, element, live, communicates, polls, forever, own, shared, touched,
         written, read, steering, untraced, unchecked, seesThreads, threads, row, meets, turnBytes,
         lateBytes, earlyBytes, mayUnroll, sums, stageBytes, rows, loopWords, held, chains,
         isRegular, shortRows, straddles, divisors, mayPersist, maySplit, vectorBytes] = traits;
  archive(elements, access, element, live, communicates, polls, forever, own, shared, touched,
          written, read, steering, untraced, unchecked, seesThreads, threads, row, meets, turnBytes,
          lateBytes, earlyBytes, mayUnroll, sums, stageBytes, rows, loopWords, held, chains,
          isRegular, shortRows, straddles, divisors, mayPersist, maySplit, vectorBytes);
}

void fields(auto &archive, Trial &trial) {
  auto &[config, threads, mapping, registers, sharedBytes, microseconds, failure] = trial;
  archive(config, threads, mapping, registers, sharedBytes, microseconds, failure);
}
void fields(auto &archive, TuningResult &result) {
  auto &[trials, best, fromCache, whyUntuned, milliseconds] = result;
  archive(trials, best, fromCache, whyUntuned, milliseconds);
}
void fields(auto &archive, Choice &choice) {
  auto &[result, ranking, family, occasion, usual, programs, isPostponed] = choice;
  archive(result, ranking, family, occasion, usual, programs, isPostponed);
}

void fields(auto &archive, Envelope &envelope) {
  auto &[name, description, record] = envelope;
  archive(name, description, record);
}

template <typename Record>
std::string encode(const Record &record) {
  return bytesOf(record);
}

template <typename Record>
std::optional<Record> decode(std::string_view bytes) {
  Record record;
  Reader reader(bytes);
  reader(record);
  if constexpr (std::is_same_v<Record, Choice>)
    if (static_cast<std::size_t>(record.result.best) >= record.result.trials.size())
      return std::nullopt;
  return reader.succeeded() ? std::optional(std::move(record)) : std::nullopt;
}

template std::string encode(const compiler::Traits &);
template std::string encode(const Choice &);
template std::string encode(const Refusal &);
template std::string encode(const ArtifactRecord &);
template std::string encode(const Envelope &);
template std::optional<compiler::Traits> decode(std::string_view);
template std::optional<Choice> decode(std::string_view);
template std::optional<Refusal> decode(std::string_view);
template std::optional<ArtifactRecord> decode(std::string_view);
template std::optional<Envelope> decode(std::string_view);

} // namespace nereid::runtime
