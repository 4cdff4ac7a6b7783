#ifndef NEREID_TEST_FUZZ_CAMPAIGN_H
#define NEREID_TEST_FUZZ_CAMPAIGN_H

#include "CommandLine.h"

#include <atomic>
#include <cstdint>

namespace nereid::fuzz {

/// `--seed`, `--count`, `--jobs` and `--seconds`.
std::vector<tools::Option> campaignOptions();

/// Calls `check` for each seed that the command line asks for. It returns what went wrong, or
/// nothing. Prints each failure and a summary, and returns whether all passed.
///
/// The jobs are processes, so that a crash, a hang or a GPU's fault is a failure of one seed.
/// `describe` then stands in for its report. `options` are those that a replay needs too.
bool runCampaign(const tools::CommandLine &line, std::string_view what,
                 const std::function<std::string(std::uint64_t seed)> &check,
                 const std::function<std::string(std::uint64_t seed)> &describe = nullptr,
                 const std::string &options = "");

/// A number that the jobs of later campaigns all count in.
std::atomic<int> &makeCounter();

} // namespace nereid::fuzz

#endif // NEREID_TEST_FUZZ_CAMPAIGN_H
