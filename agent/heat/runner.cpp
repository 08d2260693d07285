#include "agent/heat/runner.h"

#include <new>
#include <system_error>

#include "kernels/kernel.h"

namespace labbench::agent {

Stretch OneShotRunner::work_for(double seconds) {
  Round round;
  const auto start = Clock::now();
  do {
    take_turn(0, round);
  } while (seconds_since(start) < seconds);
  return {{round.turns.front().start_ns, std::ssize(round.turns), nanoseconds_since(start)}};
}

Failure current_failure() {
  try {
    throw;
  } catch (const RunFailure& failure) {
    return {failure.reason, failure.what()};
  } catch (const kernels::Unsupported& lack) {
    return {Reason::unsupported, lack.what()};
  } catch (const std::system_error& error) {
    return {Reason::unsupported, std::string(error.what()) + "; check the device's ulimits"};
  } catch (const std::bad_alloc&) {
    return {Reason::out_of_memory, "an allocation failed; free some memory or use a smaller size"};
  }
}

}  // namespace labbench::agent
