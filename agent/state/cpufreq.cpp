#include "agent/state/cpufreq.h"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <thread>

#include "agent/protocol/failure.h"
#include "agent/system/files.h"

namespace labbench::agent {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void lack(const std::string& what) { throw RunFailure(Reason::unsupported, what); }

std::set<fs::path> policies_of(const fs::path& root, const ClockSetting& setting) {
  std::set<fs::path> policies;
  for (const int cpu : setting.is_empty() ? std::vector<int>() : setting.cpus) {
    std::error_code absent;
    policies.insert(fs::canonical(cpu_folder(root, cpu) / "cpufreq", absent));
    if (absent)
      lack("CPU " + std::to_string(cpu) +
           " has no cpufreq, as in most virtual machines; leave out `governor` and `frequency`");
  }
  return policies;
}

std::vector<FileValue> values_for(const fs::path& root, const ClockSetting& setting) {
  std::vector<FileValue> values;
  for (const fs::path& policy : policies_of(root, setting)) {
    if (setting.governor) values.push_back({policy / "scaling_governor", *setting.governor});
    if (!setting.khz) continue;
    for (const char* bound : {"scaling_min_freq", "scaling_max_freq"})
      values.push_back({policy / bound, std::to_string(*setting.khz)});
  }
  return values;
}

// A driver may round a clock by a few kHz.
bool agree(std::string_view found, std::string_view wanted) {
  const auto khz = leading_number<double>(found);
  const auto wanted_khz = leading_number<double>(wanted);
  return khz && wanted_khz ? std::abs(*khz / *wanted_khz - 1) < 0.002 : found == wanted;
}

void require_offered(const fs::path& list, const std::string& wanted, const std::string& what) {
  const std::string offered = read_text(list);
  if (offered.empty() ||
      std::ranges::any_of(split(offered, ' '), [&](auto it) { return agree(it, wanted); }))
    return;
  lack("the device has no " + what + " " + wanted + "; it offers " + offered);
}

std::optional<std::string> first_difference(const std::vector<FileValue>& values) {
  for (const auto& [file, value] : values) {
    const std::string found = read_text(file);
    if (!agree(found, value)) return file.string() + " reads " + found + ", not " + value;
  }
  return std::nullopt;
}

}  // namespace

void require_possible(const fs::path& root, const ClockSetting& setting) {
  for (const fs::path& policy : policies_of(root, setting)) {
    if (setting.governor)
      require_offered(policy / "scaling_available_governors", *setting.governor, "governor");
    if (!setting.khz) continue;
    require_offered(policy / "scaling_available_frequencies", std::to_string(*setting.khz),
                    "clock, in kHz, of");
    const auto least =
        leading_number<std::int64_t>(read_text(policy / "cpuinfo_min_freq")).value_or(0);
    const auto most =
        leading_number<std::int64_t>(read_text(policy / "cpuinfo_max_freq")).value_or(*setting.khz);
    if (*setting.khz >= least && *setting.khz <= most) continue;
    lack("these cores run at " + std::to_string(least / 1000) + " to " +
         std::to_string(most / 1000) + " MHz; change `frequency`");
  }
  for (const auto& [file, value] : values_for(root, setting)) {
    if (!is_writable(file))
      lack("cannot write " + file.string() + "; run the agent as root, or make that file writable");
  }
}

void Cpufreq::apply(const ClockSetting& setting) {
  if (setting == applied_ || (setting.is_empty() && applied_.is_empty())) return;
  applied_ = {};
  if (!journal_) journal_.emplace(place_);
  const std::vector<FileValue> values = values_for(place_.root, setting);
  journal_->change(values);
  // The kernel applies a limit a moment after it is written, and the clock follows.
  std::optional<std::string> difference;
  for (int tries = 0; tries == 0 || (difference && tries < 25); ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    difference = first_difference(values);
  }
  if (difference) {
    journal_->change({});
    throw RunFailure(Reason::error, "the setting did not take: " + *difference);
  }
  applied_ = setting;
}

void Cpufreq::verify(const ClockSetting& setting) const {
  if (const auto difference = first_difference(values_for(place_.root, setting))) {
    throw RunFailure(Reason::error,
                     "something else changed the setting during the run: " + *difference);
  }
}

}  // namespace labbench::agent
