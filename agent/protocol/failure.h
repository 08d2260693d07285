#pragma once

#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace labbench {

enum class Reason : std::uint8_t {
  unsupported,
  wrong_result,
  crashed,
  timeout,
  out_of_memory,
  error,
  transport,
};

constexpr std::array<std::string_view, 7> names_of(Reason /*unused*/) {
  return {"unsupported",   "wrong-result", "crashed",  "timeout",
          "out-of-memory", "error",        "transport"};
}

// For any enum with a names_of.
template <class Enum>
constexpr auto name_of(Enum value) -> typename decltype(names_of(value))::value_type {
  return names_of(value).at(static_cast<std::size_t>(value));
}

// Why a run has no number.
struct Failure {
  static constexpr std::string_view kName = "failure";
  Reason reason = Reason::error;
  std::string detail;

  void members(auto&& visit) {
    visit("reason", reason);
    visit("detail", detail);
  }
};

// Ends one run, and no other.
struct RunFailure : std::runtime_error {
  RunFailure(Reason why, const std::string& detail) : std::runtime_error(detail), reason(why) {}
  Reason reason;
};

}  // namespace labbench
