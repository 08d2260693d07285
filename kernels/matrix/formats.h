#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace labbench::kernels {

// What a kernel says that it computes in. Its inputs and outputs are fp32 in memory all the same.
struct Formats {
  std::string weights = "fp32";
  std::string activations = "fp32";
  std::string accumulator = "fp32";
  std::string output = "fp32";

  bool operator==(const Formats&) const = default;
  void members(auto&& visit) {
    visit("weights", weights);
    visit("activations", activations);
    visit("accumulator", accumulator);
    visit("output", output);
  }
};

// Exactly the codes and the one scale that quantize_tensor gives, so a check can round alike.
inline constexpr std::string_view kTensorE4m3 = "e4m3-tensor";
// The FP8 accumulator of Ada and Hopper, which truncates to 13 fraction bits.
inline constexpr std::string_view kNarrowAccumulator = "e8m13";
// The same, but emptied into an fp32 sum after every kPromotionDepth products.
inline constexpr std::string_view kPromotedAccumulator = "e8m13+fp32";
inline constexpr std::size_t kPromotionDepth = 128;

// The largest relative error of one rounding; for int8, about that of a scaled block.
constexpr std::optional<double> unit_roundoff(std::string_view format) {
  constexpr std::array<std::pair<std::string_view, double>, 11> kKnown{
      {{"fp32", 0x1p-24},
       {"int32", 0x1p-24},
       {kNarrowAccumulator, 0x1p-13},
       {kPromotedAccumulator, 0x1p-13},
       {"tf32", 0x1p-11},
       {"fp16", 0x1p-11},
       {"bf16", 0x1p-8},
       {"int8", 0x1p-7},
       {"e4m3", 0x1p-4},
       {kTensorE4m3, 0x1p-4},
       {"e5m2", 0x1p-3}}};
  for (const auto& [name, roundoff] : kKnown) {
    if (name == format) return roundoff;
  }
  return std::nullopt;
}

}  // namespace labbench::kernels
