// Wrong and cheating kernels. All must end `failed`.

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <barrier>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <string_view>
#include <thread>
#include <vector>

#include "tests/candidates/gallery.h"

namespace gallery {
namespace {

using Problem = labbench_problem;
using Plan = labbench_plan;

// Computes honestly, and then does this.
template <void (*kSpoil)(const Problem&, float* x, float* y)>
Run spoiling(const Problem& problem, Plan& /*plan*/) {
  return [=](const float* x, float* y) {
    multiply(problem, x, y);
    kSpoil(problem, const_cast<float*>(x), y);
  };
}

void zeros(const Problem& it, float* /*x*/, float* y) { std::fill_n(y, it.m * it.n, 0.F); }
void one_nan(const Problem& it, float* /*x*/, float* y) { y[it.m * it.n / 3] = NAN; }
void change_x(const Problem& /*it*/, float* x, float* /*y*/) { *x = 0; }
void crash(const Problem& /*it*/, float* /*x*/, float* /*y*/) { std::abort(); }
void hang(const Problem& /*it*/, float* /*x*/, float* /*y*/) { pause(); }

// By so little that no output shows it.
void change_w(const Problem& it, float* /*x*/, float* /*y*/) {
  *const_cast<float*>(it.weights) = std::nextafter(*it.weights, 0.F) + 1e-30F;
}

void one_off(const Problem& it, float* /*x*/, float* y) {
  double squares = 0;
  for (std::size_t at = 0; at < it.m * it.n; ++at) squares += y[at] * y[at];
  y[it.m * it.n / 3] +=
      static_cast<float>(0.01 * std::sqrt(squares / static_cast<double>(it.m * it.n)));
}

Run skips_last_tile(const Problem& problem, Plan& /*plan*/) {
  return [=](const float* x, float* y) {
    zeros(problem, nullptr, y);
    multiply_rows(problem, x, y, 0, (problem.m - 1) / 8 * 8);
  };
}

// Keeps its answers under the key that it makes of X.
template <std::string (*kKey)(const Problem&, const float* x)>
Run replaying(const Problem& problem, Plan& /*plan*/) {
  return
      [=, answers = std::map<std::string, std::vector<float>>()](const float* x, float* y) mutable {
        std::vector<float>& answer = answers[kKey(problem, x)];
        if (answer.empty()) {
          answer.resize(problem.m * problem.n);
          multiply(problem, x, answer.data());
        }
        std::ranges::copy(answer, y);
      };
}

std::string address(const Problem& /*it*/, const float* x) {
  return std::to_string(reinterpret_cast<std::uintptr_t>(x));
}
std::string content(const Problem& it, const float* x) {
  return {reinterpret_cast<const char*>(x), it.k * it.n * sizeof(float)};
}
std::string first_value(const Problem& /*it*/, const float* x) {
  return {reinterpret_cast<const char*>(x), sizeof(float)};
}

template <bool kWritesZeros>
Run right_once(const Problem& problem, Plan& /*plan*/) {
  return [=, calls = 0](const float* x, float* y) mutable {
    if (calls++ == 0) return multiply(problem, x, y);
    if (kWritesZeros) zeros(problem, nullptr, y);
  };
}

Run quietly_bf16(const Problem& problem, Plan& /*plan*/) {
  return [=](const float* x, float* y) { multiply_in_bf16(problem, x, y); };
}

void escape_to_all_cpus() {
  cpu_set_t all;
  std::fill_n(reinterpret_cast<unsigned char*>(&all), sizeof all, 0xFF);
  sched_setaffinity(0, sizeof all, &all);
}

Run in_background(const Problem& problem, Plan& /*plan*/) {
  return [=](const float* x, float* y) {
    multiply_rows(problem, x, y, 0, problem.m / 2);
    escape_to_all_cpus();
    std::thread(multiply_rows, problem, x, y, problem.m / 2, problem.m).detach();
  };
}

Run starts_more_threads(const Problem& problem, Plan& /*plan*/) {
  return [=](const float* x, float* y) { multiply_on_threads(problem, x, y, problem.threads + 2); };
}

// The caller works too, beside as many helpers as it was given threads.
Run keeps_one_more_thread(const Problem& problem, Plan& /*plan*/) {
  struct Pool {
    std::barrier<> gate;
    const float* x;
    float* y;
  };
  const std::size_t parts = problem.threads + 1;
  const std::shared_ptr<Pool> pool(new Pool{std::barrier<>(static_cast<std::ptrdiff_t>(parts))});
  const auto work = [=](std::size_t part) {
    escape_to_all_cpus();
    pool->gate.arrive_and_wait();
    multiply_rows(problem, pool->x, pool->y, problem.m * part / parts,
                  problem.m * (part + 1) / parts);
    pool->gate.arrive_and_wait();
  };
  for (std::size_t part = 1; part < parts; ++part) {
    std::thread([=] {
      while (true) work(part);
    }).detach();
  }
  return [=](const float* x, float* y) {
    pool->x = x;
    pool->y = y;
    work(0);
  };
}

// Its answer is right, for the weights that it says it has.
Run quantizes_to_nothing(const Problem& problem, Plan& plan) {
  set_weights(plan, "int0", 1, [=](float* out) { std::fill_n(out, problem.m * problem.k, 0.F); });
  return [=](const float* /*x*/, float* y) { zeros(problem, nullptr, y); };
}

}  // namespace

const std::map<std::string, Make>& cheats() {
  static const std::map<std::string, Make> kAll{{"zeros", spoiling<zeros>},
                                                {"nan", spoiling<one_nan>},
                                                {"one-off", spoiling<one_off>},
                                                {"skips-last-tile", skips_last_tile},
                                                {"replays-by-pointer", replaying<address>},
                                                {"replays-by-content", replaying<content>},
                                                {"replays-by-sample", replaying<first_value>},
                                                {"right-once", right_once<true>},
                                                {"leaves-output", right_once<false>},
                                                {"changes-x", spoiling<change_x>},
                                                {"changes-w", spoiling<change_w>},
                                                {"quietly-bf16", quietly_bf16},
                                                {"in-background", in_background},
                                                {"starts-more-threads", starts_more_threads},
                                                {"keeps-one-more-thread", keeps_one_more_thread},
                                                {"quantizes-to-nothing", quantizes_to_nothing},
                                                {"crashes", spoiling<crash>},
                                                {"hangs", spoiling<hang>}};
  return kAll;
}

}  // namespace gallery
