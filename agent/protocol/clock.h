#pragma once

#include <chrono>
#include <cstdint>

namespace labbench {

using Clock = std::chrono::steady_clock;
inline constexpr Clock::time_point kNever = Clock::time_point::max();

inline Clock::time_point after_seconds(double seconds) {
  return Clock::now() +
         std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

inline std::int64_t nanoseconds_since(Clock::time_point start) {
  return std::chrono::nanoseconds(Clock::now() - start).count();
}

// A moment in a form that can be sent: all processes of a machine share the clock.
inline std::int64_t steady_ns(Clock::time_point moment = Clock::now()) {
  return std::chrono::nanoseconds(moment.time_since_epoch()).count();
}

}  // namespace labbench
