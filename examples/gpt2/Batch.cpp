#include "Batch.h"

#include <algorithm>

namespace gpt2 {

using nereid::DType;

void checkPrompts(const Architecture &model, const std::vector<Tokens> &prompts,
                  std::int64_t newTokens) {
  using std::to_string;
  for (std::size_t i = 0; i < prompts.size(); ++i) {
    std::string name = "prompt " + to_string(i + 1);
    if (prompts[i].empty())
      throw std::runtime_error(name + " is empty");
    for (std::int64_t id : prompts[i])
      if (id < 0 || id >= model.vocabulary)
        throw std::runtime_error(name + " has the id " + to_string(id) +
                                 ", but the vocabulary is from 0 to " +
                                 to_string(model.vocabulary - 1));
    if (newTokens > model.positions - std::ssize(prompts[i]))
      throw std::runtime_error(name + " has " + to_string(prompts[i].size()) + " tokens, and " +
                               to_string(newTokens) + " more would pass the model's " +
                               to_string(model.positions) + " positions");
  }
}

Batch::Batch(const nereid::Stream &stream, const Architecture &model, DType dtype,
             const std::vector<Tokens> &prompts, std::int64_t newTokens, std::int64_t seed)
    : sequences(std::ssize(prompts)),
      longest(std::ssize(*std::ranges::max_element(prompts, {}, std::ranges::size))),
      promptRows(std::transform_reduce(prompts.begin(), prompts.end(), std::int64_t{0}, std::plus(),
                                       std::ranges::ssize)),
      capacity(longest + newTokens), text(stream, DType::I64, {sequences, capacity}),
      lengths(stream, DType::I32, {sequences}), starts(stream, DType::I32, {sequences}),
      lasts(stream, DType::I32, {sequences}),
      cache(stream, dtype, {model.layers, 2, sequences, model.heads, capacity, model.headWidth()}),
      promptVectors(stream, dtype, {promptRows, model.width}),
      lastVectors(stream, dtype, {sequences, model.width}),
      qkv(stream, dtype, {promptRows, 3 * model.width}),
      attended(stream, dtype, {promptRows, model.width}),
      hidden(stream, dtype, {promptRows, model.hiddenWidth}),
      paddedLogits(stream, DType::F32, {sequences, (model.vocabulary + 31) / 32 * 32}),
      logits(paddedLogits.slice(1, 0, model.vocabulary)), random(stream, DType::I64, {2}),
      chosen(stream, DType::I64, {sequences}) {
  Tokens allText(text.elements());
  std::vector<std::int32_t> allLengths, allStarts, allLasts;
  for (std::int32_t i = 0, row = 0; i < sequences; ++i) {
    std::ranges::copy(prompts[i], allText.begin() + i * capacity);
    allStarts.push_back(row);
    row += allLengths.emplace_back(prompts[i].size());
    allLasts.push_back(row - 1);
  }
  const std::int64_t seedAndOffset[] = {seed, 0};
  stream.copy(text.data(), allText.data(), text.bytes());
  stream.copy(lengths.data(), allLengths.data(), lengths.bytes());
  stream.copy(starts.data(), allStarts.data(), starts.bytes());
  stream.copy(lasts.data(), allLasts.data(), lasts.bytes());
  stream.copy(random.data(), seedAndOffset, random.bytes());
  stream.synchronize(); // The copies read this function's variables.
}

} // namespace gpt2
