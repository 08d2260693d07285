#include "agent/probe/machine.h"

#include <algorithm>
#include <fstream>
#include <limits>
#include <map>
#include <set>
#include <string>

#include "agent/protocol/clock.h"
#include "agent/protocol/failure.h"
#include "agent/protocol/sha256.h"
#include "agent/system/files.h"
#include "agent/system/this_process.h"
#include "kernels/cpu/routines.h"

namespace labbench::agent {
namespace {

#ifdef __clang__
constexpr std::string_view kCompiler = __VERSION__;
#else
constexpr std::string_view kCompiler = "GCC " __VERSION__;
#endif

std::string arm_core_name(std::string_view implementer, std::string_view part) {
  static const std::map<std::string_view, std::string_view> kArmParts{
      {"0xd03", "Cortex-A53"},  {"0xd05", "Cortex-A55"}, {"0xd07", "Cortex-A57"},
      {"0xd08", "Cortex-A72"},  {"0xd0b", "Cortex-A76"}, {"0xd0c", "Neoverse-N1"},
      {"0xd40", "Neoverse-V1"}, {"0xd41", "Cortex-A78"}, {"0xd42", "Cortex-A78AE"},
      {"0xd49", "Neoverse-N2"}, {"0xd4f", "Neoverse-V2"}};
  const auto known = kArmParts.find(part);
  if (implementer == "0x41" && known != kArmParts.end()) return std::string(known->second);
  return "implementer " + std::string(implementer) + " part " + std::string(part);
}

// On Arm "model name" is absent or generic, and a chip can have several kinds of core.
std::string cpu_model(std::string_view cpuinfo) {
  std::set<std::string_view> parts;
  for (const std::string_view line : split(cpuinfo, '\n')) {
    if (line.starts_with("CPU part")) parts.insert(value_of(line, "CPU part"));
  }
  std::string model(parts.empty() ? value_of(cpuinfo, "model name") : "");
  for (const std::string_view part : parts) {
    if (!model.empty()) model += " + ";
    model += arm_core_name(value_of(cpuinfo, "CPU implementer"), part);
  }
  return model.empty() ? "unknown" : model;
}

std::optional<int> word_bits_of(const std::filesystem::path& program) {
  std::string header(5, '\0');
  std::ifstream(program, std::ios::binary).read(header.data(), std::ssize(header));
  if (!header.starts_with("\177ELF")) return {};
  return header[4] * 32;
}

// From "always [madvise] never".
std::optional<std::string> chosen_option(const std::string& options) {
  const std::size_t open = options.find('[');
  if (open == std::string::npos) return {};
  return options.substr(open + 1, options.find(']') - open - 1);
}

// Of "cpu user nice system idle iowait irq softirq steal ...".
std::optional<std::int64_t> cpu_time_in(const std::filesystem::path& root,
                                        std::initializer_list<std::size_t> columns) {
  std::string line;
  std::getline(std::ifstream(root / "proc/stat"), line);
  const auto words = split(line, ' ');
  std::int64_t ticks = 0;
  for (const std::size_t column : columns) {
    if (column >= words.size()) return std::nullopt;
    ticks += leading_number<std::int64_t>(words[column]).value_or(0);
  }
  return ticks * kTickNs;
}

}  // namespace

Machine::Machine(const std::filesystem::path& root, const std::vector<int>& allowed_cpus)
    : root_(root), allowed_cpus_(allowed_cpus), topology_(root, allowed_cpus), cgroup_(root) {}

Environment Machine::environment() const {
  const std::string cpuinfo = read_text(root_ / "proc/cpuinfo");
  const std::string board(value_of(cpuinfo, "Model"));
  const std::string os(value_of(read_text(root_ / "etc/os-release"), "PRETTY_NAME"));
  const auto& quota = cgroup_.cpu_quota();
  const SystemName name = system_name();
  const kernels::Isa isa = kernels::best_isa();
  return {
      .hostname = name.hostname,
      .arch = LABBENCH_ARCH,
      .userland_bits = word_bits_of(root_ / "bin/sh"),
      .cpu_model = cpu_model(cpuinfo),
      .board = board.empty() ? std::nullopt : std::optional(board),
      .isa = std::string(name_of(isa)),
      .vector_bits = static_cast<int>(routines_for(isa).lanes * 32),
      .cpus = cpu_list_text(allowed_cpus_),
      .core_kinds = topology_.core_kinds(),
      .caches = topology_.cache_kinds(),
      .memory_bytes =
          kilobyte_value_in_bytes(read_text(root_ / "proc/meminfo"), "MemTotal").value_or(0),
      .page_bytes = page_bytes(),
      .transparent_huge_pages =
          chosen_option(read_text(root_ / "sys/kernel/mm/transparent_hugepage/enabled")),
      .cpu_quota_cores = quota ? std::optional(quota->cores) : std::nullopt,
      .cpu_period_s = quota_period_s(),
      .cgroup_version = cgroup_.version(),
      .memory_limit_bytes = cgroup_.memory_limit_bytes(),
      .os = os.empty() ? "Linux" : os,
      .os_kernel = name.kernel,
      .compiler = std::string(kCompiler),
      .agent_version = LABBENCH_VERSION,
      .agent_linkage = is_statically_linked() ? "static" : "dynamic",
      .agent_sha256 = file_sha256("/proc/self/exe"),
  };
}

std::vector<int> Machine::cores_for(const RunSpec& spec) const {
  if (!spec.parameters.has("cores")) return allowed_cpus_;
  const std::string& wanted = spec.parameters.text("cores");
  for (const CoreKind& kind : topology_.core_kinds()) {
    if (kind.name == wanted) return parse_cpu_list(kind.cpus);
  }
  std::vector<int> cpus = parse_cpu_list(wanted);
  if (!cpus.empty() && std::ranges::includes(allowed_cpus_, cpus)) return cpus;
  throw RunFailure(Reason::unsupported, (cpus.empty() ? "the device shows no " + wanted + " cores"
                                                      : "cores " + wanted + " are not all there") +
                                            "; `cores` can list CPUs from " +
                                            cpu_list_text(allowed_cpus_));
}

std::vector<int> Machine::cpus_for(const RunSpec& spec) const {
  const std::vector<int> cores = cores_for(spec);
  if (const auto* count = std::get_if<std::int64_t>(spec.parameters.find("threads"))) {
    return topology_.place(static_cast<std::size_t>(*count), cores);
  }
  std::size_t threads = cores.size();
  if (const auto& quota = cgroup_.cpu_quota()) {
    threads = std::clamp<std::size_t>(static_cast<std::size_t>(quota->cores), 1, threads);
  }
  return topology_.place(threads, cores);
}

double Machine::available_memory_bytes() const {
  std::uint64_t bytes = std::numeric_limits<std::ptrdiff_t>::max();  // 2 GiB on 32-bit Arm
  for (const auto& limit :
       {kilobyte_value_in_bytes(read_text(root_ / "proc/meminfo"), "MemAvailable"),
        cgroup_.memory_room_bytes(), address_space_limit_bytes()}) {
    bytes = std::min(bytes, limit.value_or(bytes));
  }
  return static_cast<double>(bytes);
}

std::optional<double> Machine::quota_period_s() const {
  const auto& quota = cgroup_.cpu_quota();
  return quota ? std::optional(quota->period_s) : std::nullopt;
}

Stalls Machine::stalls() const {
  Stalls counters{steady_ns()};
  cgroup_.read_throttling(counters);
  counters.steal_ns = cpu_time_in(root_, {8});
  return counters;
}

CpuLoad Machine::cpu_load() const {
  return {steady_ns(), cpu_time_in(root_, {1, 2, 3}).value_or(0), family_cpu_time_ns()};
}

std::string Machine::id() const { return read_text(root_ / "proc/sys/kernel/random/boot_id"); }

std::optional<std::uint64_t> Machine::out_of_memory_kills() const {
  return leading_number(value_of(read_text(root_ / "proc/vmstat"), "oom_kill"));
}

}  // namespace labbench::agent
