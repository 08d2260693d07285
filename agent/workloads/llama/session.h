#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/protocol/failure.h"
#include "agent/protocol/raw.h"
#include "agent/system/program.h"

// One life of llama-bench or llama-server, as the worker sees it.
namespace labbench::agent::llama {

struct Order {
  enum class Kind : std::uint8_t { ask, ask_for_libraries, bench, serve };
  Kind kind = Kind::ask;
  std::vector<std::string> argv;
  std::vector<int> cpus;
  Fields parameters;
  std::string socket;

  void members(auto&& visit) {
    visit("kind", kind);
    visit("argv", argv);
    visit("cpus", cpus);
    visit("parameters", parameters);
    visit("socket", socket);
  }
};
constexpr std::array<std::string_view, 4> names_of(Order::Kind /*unused*/) {
  return {"ask", "ask-for-libraries", "bench", "serve"};
}

// Times are on the steady clock.
struct Session {
  ProgramEnd end;
  std::optional<Failure> failure;  // although the program did not fail
  Generation generation;
  std::optional<std::int64_t> load_ns;
  ModelFacts facts;

  void members(auto&& visit) {
    visit("end", end);
    visit("failure", failure);
    visit("generation", generation);
    visit("load_ns", load_ns);
    visit("facts", facts);
  }
};

// The options of llama-bench or, with a socket, of llama-server. `help` tells which the build has.
// Throws an `unsupported` RunFailure if it lacks one that the run needs.
std::vector<std::string> options_for(const Fields& parameters, std::size_t threads,
                                     const std::string& help, const std::string& socket);

// Throws a RunFailure unless a test of llama-bench ran as the parameters say.
void require_applied(const Fields& parameters, std::size_t threads, const Fields& reported);

Session run_bench(const Order& order);
// The client runs on `own_cpus`.
Session run_server(const Order& order, const std::vector<int>& own_cpus);

}  // namespace labbench::agent::llama
