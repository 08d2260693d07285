#include "agent/sensors/sampler.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "agent/system/this_process.h"

namespace labbench::agent {
namespace {

// Of all channels together. A round's traces must fit in one message.
constexpr std::size_t kMostValues = 50'000;

}  // namespace

Sampler::Sampler(const Sensors& sensors, Clock::time_point epoch, std::optional<double> hz)
    : sensors_(sensors), epoch_(epoch), hz_(hz) {
  Trace trial;
  sample(trial, false);
  sample_and_note_cost(trial);
}

double Sampler::period_s() const {
  return std::max(
      {1 / hz_.value_or(kDefaultHz), hz_ ? 0 : cpu_s_ / 0.005, 2 * wall_s_, least_period_s_});
}

void Sampler::sample(Trace& trace, bool between_turns) const {
  const std::int64_t before_ns = nanoseconds_since(epoch_);
  std::vector<double> values = sensors_.read(between_turns);
  trace.samples.push_back({(before_ns + nanoseconds_since(epoch_)) / 2, std::move(values)});
}

void Sampler::mark(Trace& trace) const { sample(trace, true); }

void Sampler::sample_and_note_cost(Trace& trace) {
  const auto start = Clock::now();
  const std::int64_t cpu_ns = cpu_time_ns(CLOCK_THREAD_CPUTIME_ID);
  sample(trace, false);
  const auto blend = [](double& mean, double value) {
    mean = mean == 0 ? value : 0.8 * mean + 0.2 * value;
  };
  blend(cpu_s_, static_cast<double>(cpu_time_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns) / 1e9);
  blend(wall_s_, seconds_since(start));
  if (trace.samples.size() * sensors_.facts().channels.size() < kMostValues) return;
  std::size_t at = 0;
  std::erase_if(trace.samples, [&](const Sample& /*sample*/) { return at++ % 2 == 1; });
  least_period_s_ = 2 * period_s();
}

void Sampler::during(Trace& trace, double expected_s, const std::function<void()>& work) {
  auto due = after_seconds(due_in_s_);
  std::jthread thread;
  if (due_in_s_ < 2 * expected_s) {
    thread = std::jthread([&](const std::stop_token& stop) {
      std::mutex mutex;
      std::unique_lock lock(mutex);
      std::condition_variable_any woken;
      while (!woken.wait_until(lock, stop, due, [&] { return stop.stop_requested(); })) {
        sample_and_note_cost(trace);
        due = after_seconds(period_s() - wall_s_);
      }
      trace.sampling_ns += cpu_time_ns(CLOCK_THREAD_CPUTIME_ID);
    });
  }
  work();
  thread = {};
  due_in_s_ = std::max(-seconds_since(due), 0.001);
}

}  // namespace labbench::agent
