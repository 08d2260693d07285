#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "agent/protocol/fields.h"

namespace labbench {

// One test in the output of any version of llama-bench.
struct LlamaTest {
  [[nodiscard]] std::string runtime() const;
  // The count of GPU layers only echoes the request.
  [[nodiscard]] bool used_gpu() const;

  // Under today's names; switches are 0 or 1. The tool's own statistics are left out: its deviation
  // overflows for tests of over two seconds.
  Fields fields;
  std::vector<std::int64_t> samples_ns;
  std::string text;
};

// Of `-o json`, which a failure leaves unclosed, or `-o jsonl`. Throws std::runtime_error.
std::vector<LlamaTest> parse_llama_bench(std::string_view output);

}  // namespace labbench
