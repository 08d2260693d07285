#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "agent/protocol/fields.h"
#include "agent/protocol/raw.h"

// What passes between the ONNX runner and its worker.
namespace labbench::agent::onnx {

// The first request to a worker. With no model, it only finds the library.
struct Load {
  std::string model;
  Fields parameters;
  std::vector<int> cpus;

  void members(auto&& visit) {
    visit("model", model);
    visit("parameters", parameters);
    visit("cpus", cpus);
  }
};

struct Loaded {
  std::string library;
  ModelFacts facts;
  std::int64_t load_ns = 0;
  std::int64_t first_call_ns = 0;
  std::int64_t next_call_ns = 0;
  std::string outputs_sha256;

  void members(auto&& visit) {
    visit("library", library);
    visit("facts", facts);
    visit("load_ns", load_ns);
    visit("first_call_ns", first_call_ns);
    visit("next_call_ns", next_call_ns);
    visit("outputs_sha256", outputs_sha256);
  }
};

// Every later request.
struct Work {
  double warm_up_s = 0;
  double timed_s = 0;

  void members(auto&& visit) {
    visit("warm_up_s", warm_up_s);
    visit("timed_s", timed_s);
  }
};

struct Worked {
  Turn turn;  // on the steady clock
  std::int64_t wall_ns = 0;
  Inferences inferences;

  void members(auto&& visit) {
    visit("turn", turn);
    visit("wall_ns", wall_ns);
    visit("inferences", inferences);
  }
};

}  // namespace labbench::agent::onnx
