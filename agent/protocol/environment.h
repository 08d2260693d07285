#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace labbench {

// Alike data or unified caches among those that the usable CPUs have.
struct CacheKind {
  int level = 0;
  std::uint64_t bytes = 0;
  int cpus_each = 0;
  int count = 0;

  void members(auto&& visit) {
    visit("level", level);
    visit("bytes", bytes);
    visit("cpus_each", cpus_each);
    visit("count", count);
  }
};

struct CoreKind {
  std::string name;  // "performance", "efficiency", or "uniform" where there is one kind
  std::string cpus;  // as in "0-11,16"
  std::optional<int> max_mhz;

  void members(auto&& visit) {
    visit("name", name);
    visit("cpus", cpus);
    visit("max_mhz", max_mhz);
  }
};

// The fingerprint of a device, and of the agent that measured on it.
struct Environment {
  std::string hostname;
  std::optional<std::string> node;  // of a pod
  std::string arch;
  std::optional<int> userland_bits;  // of the system's own programs, which the agent need not match
  std::string cpu_model;
  std::optional<std::string> board;
  std::string isa;  // the best that this agent can use here
  int vector_bits = 0;
  std::string cpus;  // those that the agent may run on
  std::vector<CoreKind> core_kinds;
  std::vector<CacheKind> caches;
  std::uint64_t memory_bytes = 0;
  std::uint64_t page_bytes = 0;
  std::optional<std::string> transparent_huge_pages;
  std::optional<double> cpu_quota_cores;
  std::optional<double> cpu_period_s;
  std::optional<int> cgroup_version;
  std::optional<std::uint64_t> memory_limit_bytes;
  std::string os;
  std::string os_kernel;
  std::optional<std::string> variables_sha256;  // of the device's `env`, which may hold secrets
  std::string compiler;
  std::string agent_version;
  std::string agent_linkage;
  std::string agent_sha256;

  void members(auto&& visit) {
    visit("hostname", hostname);
    visit("node", node);
    visit("arch", arch);
    visit("userland_bits", userland_bits);
    visit("cpu_model", cpu_model);
    visit("board", board);
    visit("isa", isa);
    visit("vector_bits", vector_bits);
    visit("cpus", cpus);
    visit("core_kinds", core_kinds);
    visit("caches", caches);
    visit("memory_bytes", memory_bytes);
    visit("page_bytes", page_bytes);
    visit("transparent_huge_pages", transparent_huge_pages);
    visit("cpu_quota_cores", cpu_quota_cores);
    visit("cpu_period_s", cpu_period_s);
    visit("cgroup_version", cgroup_version);
    visit("memory_limit_bytes", memory_limit_bytes);
    visit("os", os);
    visit("os_kernel", os_kernel);
    visit("variables_sha256", variables_sha256);
    visit("compiler", compiler);
    visit("agent_version", agent_version);
    visit("agent_linkage", agent_linkage);
    visit("agent_sha256", agent_sha256);
  }
};

// A file on the device that a run's result depends on.
struct DeviceFile {
  std::string path;
  std::string sha256;
  std::optional<std::string> code_path;  // what a library chose, which variables can change

  void members(auto&& visit) {
    visit("path", path);
    visit("sha256", sha256);
    visit("code_path", code_path);
  }
};

}  // namespace labbench
