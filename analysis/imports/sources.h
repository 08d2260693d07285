#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "agent/protocol/llama_bench.h"
#include "analysis/imports/imports.h"
#include "analysis/record.h"

// The tools whose results can be imported. All throw an exception that says what is wrong.
namespace labbench {

// The values of Origin::format.
inline constexpr std::string_view kBenchFormat = "llama-bench";
inline constexpr std::string_view kLabFormat = "ml-systems-lab";

using Renaming = std::pair<const char*, const char*>;  // their name, and ours

Imported records_of_bench(const std::string& text);
void derive_from_test(const LlamaTest& test, RunRecord& record);

// Of one record, an array of them, or one on each line.
std::vector<RunRecord> records_of_lab(const std::string& text);
void derive_from_lab(RunRecord& record);

}  // namespace labbench
