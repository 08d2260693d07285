#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "agent/protocol/environment.h"
#include "agent/protocol/failure.h"
#include "agent/protocol/raw.h"
#include "agent/protocol/run_spec.h"

// A campaign's conversation with one agent. The host asks and the agent answers:
//
//   Hello -> Welcome
//   Inspect -> Inspection;  ListSensors -> SensorList
//   OpenHeat -> Waiting..., HeatOpened;  RunRound -> RoundDone, as often as needed;  CloseHeat
//
// Both sides also send Heartbeats. The agent ends when the stream does, or falls silent.
namespace labbench {

inline constexpr int kProtocolVersion = 1;

inline constexpr double kHeartbeatsBeforeDead = 8;
// Nothing on a device outlives a silent host by more.
inline constexpr double kAgentPatienceS = 25;

struct Hello {
  static constexpr std::string_view kName = "hello";
  int protocol = kProtocolVersion;
  Fields variables;  // for the environment of workers, before ~ and $NAME are expanded
  std::optional<std::string> workdir;       // likewise; where programs are started
  std::optional<std::string> cache_folder;  // where files were sent, unless they are read in place
  Fields host_files;                        // then: where each is, by its hash or its inputs_folder
  double dead_after_s = 15;                 // the silence after which the host gives the link up

  void members(auto&& visit) {
    visit("protocol", protocol);
    visit("variables", variables);
    visit("workdir", workdir);
    visit("cache_folder", cache_folder);
    visit("host_files", host_files);
    visit("dead_after_s", dead_after_s);
  }
};

struct Welcome {
  static constexpr std::string_view kName = "welcome";
  Environment environment;
  std::string machine_id;  // the same for all agents under one running kernel; or empty

  void members(auto&& visit) {
    visit("environment", environment);
    visit("machine_id", machine_id);
  }
};

// Could these run, and on which files? Nothing is measured.
struct Inspect {
  static constexpr std::string_view kName = "inspect";
  std::vector<RunSpec> runs;

  void members(auto&& visit) { visit("runs", runs); }
};

struct Finding {
  std::optional<Failure> failure;
  std::vector<DeviceFile> files;

  void members(auto&& visit) {
    visit("failure", failure);
    visit("files", files);
  }
};

struct Inspection {
  static constexpr std::string_view kName = "inspection";
  std::vector<Finding> findings;

  void members(auto&& visit) { visit("findings", findings); }
};

struct OpenHeat {
  static constexpr std::string_view kName = "open_heat";
  std::vector<RunSpec> runs;
  std::uint64_t order_seed = 0;
  double round_s = 0;  // roughly the most timed time that a run should have in one round

  void members(auto&& visit) {
    visit("runs", runs);
    visit("order_seed", order_seed);
    visit("round_s", round_s);
  }
};

template <const std::string_view& kItsName>
struct Signal {
  static constexpr std::string_view kName = kItsName;
  void members(auto&& /*visit*/) {}
};

inline constexpr std::string_view kWaiting = "waiting";
inline constexpr std::string_view kHeatOpened = "heat_opened";
inline constexpr std::string_view kRunRound = "run_round";
inline constexpr std::string_view kCloseHeat = "close_heat";
inline constexpr std::string_view kHeartbeat = "heartbeat";
inline constexpr std::string_view kListSensors = "list_sensors";
using ListSensors = Signal<kListSensors>;
using Heartbeat = Signal<kHeartbeat>;
using Waiting = Signal<kWaiting>;  // another agent is measuring on this machine
using HeatOpened = Signal<kHeatOpened>;
using RunRound = Signal<kRunRound>;
using CloseHeat = Signal<kCloseHeat>;

struct SensorList {
  static constexpr std::string_view kName = "sensor_list";
  SensorFacts sensors;

  void members(auto&& visit) { visit("sensors", sensors); }
};

// Has a round or a failure. A run that has failed sits out the rest of its heat.
struct RunResult {
  std::optional<Round> round;
  std::optional<Failure> failure;
  std::optional<Facts> facts;  // with the first round

  void members(auto&& visit) {
    visit("round", round);
    visit("failure", failure);
    visit("facts", facts);
  }
};

struct RoundDone {
  static constexpr std::string_view kName = "round_done";
  std::vector<RunResult> results;  // in the order of OpenHeat::runs

  void members(auto&& visit) { visit("results", results); }
};

using Request = std::variant<Hello, Inspect, ListSensors, OpenHeat, RunRound, CloseHeat, Heartbeat>;
// A Failure is the agent's own, and its last word.
using Reply = std::variant<Welcome, Inspection, SensorList, Waiting, HeatOpened, RoundDone,
                           Heartbeat, Failure>;

std::string encode(const Request& request);
std::string encode(const Reply& reply);
// These throw on anything that is not such a message.
Request decode_request(std::string_view text);
Reply decode_reply(std::string_view text);

}  // namespace labbench
