#include <algorithm>
#include <map>

#include "agent/protocol/gemm_spec.h"
#include "agent/protocol/text.h"
#include "analysis/environment_change.h"
#include "analysis/tables/cells.h"
#include "analysis/tables/identity.h"
#include "analysis/tables/tables.h"

namespace labbench {
namespace {

// Of "0-3,8", without listing them, as a record can name a range of any length.
std::int64_t count_cpus(std::string_view list) {
  std::int64_t count = 0;
  for (const std::string_view range : split(list, ',')) {
    const auto first = leading_number<std::uint32_t>(range);
    const auto last = leading_number<std::uint32_t>(range.substr(range.find('-') + 1));
    if (first && last && *last >= *first) count += std::int64_t{*last - *first} + 1;
  }
  return count;
}

Fields description_of(const std::string& device, const Environment& environment) {
  Fields fields;
  for (const auto& [name, text] : {std::pair{"device", device},
                                   {"environment", environment_id(environment)},
                                   {"cpu_model", environment.cpu_model},
                                   {"board", environment.board.value_or("")},
                                   {"arch", environment.arch},
                                   {"isa", environment.isa},
                                   {"os", environment.os},
                                   {"os_kernel", environment.os_kernel},
                                   {"compiler", environment.compiler},
                                   {"agent_version", environment.agent_version},
                                   {"agent_sha256", environment.agent_sha256}}) {
    if (!text.empty()) fields.set(name, text);
  }
  if (environment.cpus.empty()) return fields;
  fields.set("cpus", count_cpus(environment.cpus));
  fields.set(
      "memory_bytes",
      static_cast<std::int64_t>(environment.memory_limit_bytes.value_or(environment.memory_bytes)));
  if (environment.cpu_quota_cores) fields.set("cpu_quota_cores", *environment.cpu_quota_cores);
  return fields;
}

void raise(Fields& fields, const char* name, double value) {
  fields.set(name, std::max(value, fields.number_if_set(name).value_or(0)));
}

}  // namespace

Table devices_table(std::span<const Entry> entries) {
  Table table{.of_records = false, .caption = "Devices"};
  std::map<std::string, std::size_t> places;
  for (const Entry& entry : entries) {
    const RunRecord& record = *entry.record;
    if (!record.environment) continue;
    const auto [place, is_new] =
        places.try_emplace(record.spec.device + environment_id(*record.environment), places.size());
    if (is_new) table.rows.push_back({description_of(record.spec.device, *record.environment)});
    Fields& fields = table.rows[place->second].fields;
    if (const Value* gpu = record.metrics.find("gpu_name");
        gpu != nullptr && is_on_gpu(record.spec)) {
      const std::string known = text_of(fields, "gpus");
      if (known.find(to_text(*gpu)) == std::string::npos)
        fields.set("gpus", known + (known.empty() ? "" : ", ") + to_text(*gpu));
    }
    if (record.measurements.empty() || !record.measurements.front().roof || is_on_gpu(record.spec))
      continue;
    const Roof& roof = *record.measurements.front().roof;
    raise(fields, "peak_gflops", roof.peak_gflops);
    if (!roof.memory.empty()) raise(fields, "dram_gbps", roof.memory.back().gbps);
  }
  const auto add = [&](const char* field, Column column) {
    if (any_row_has(table, field)) table.columns.push_back(std::move(column));
  };
  table.columns.push_back(identity_column("device", false));
  if (!hidden_differences(table.rows).empty())
    table.columns.push_back(identity_column("environment", false));
  add("cpu_model", text_column("CPU", "cpu_model"));
  add("isa", text_column("ISA", "isa"));
  add("cpus", number_column("CPUs", "cpus", whole));
  add("cpu_quota_cores", number_column("quota", "cpu_quota_cores"));
  add("memory_bytes", number_column("GiB", "memory_bytes", significant, 0x1p-30));
  add("peak_gflops", number_column("GFLOP/s", "peak_gflops"));
  add("dram_gbps", number_column("GB/s", "dram_gbps"));
  add("gpus", text_column("GPU", "gpus"));
  add("os", text_column("OS", "os"));
  add("os_kernel", text_column("kernel", "os_kernel"));
  table.notes = {"GFLOP/s, GB/s: the CPU's highest measured roofs, of fp32 arithmetic and of DRAM"};
  return table;
}

}  // namespace labbench
