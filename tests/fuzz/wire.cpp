// For libFuzzer: all that the host does with what an agent sends. The input's first line is the
// request that opens a heat, and each further line is a message from the agent.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <numeric>

#include "agent/protocol/text.h"
#include "analysis/metrics.h"
#include "src/campaign/measure_heat.h"

namespace labbench {
namespace {

struct Replay final : DeviceStream {
  std::size_t read(std::span<char> into, Clock::time_point /*deadline*/) override {
    if (position == bytes.size()) throw LinkLost("the stream ended");
    const std::size_t count = bytes.copy(into.data(), into.size(), position);
    position += count;
    return count;
  }
  std::size_t write(std::string_view more, Clock::time_point /*deadline*/) override {
    if (records) bytes += more;
    return more.size();
  }
  std::string take_complaints() override { return {}; }

  std::string bytes;
  std::size_t position = 0;
  bool records = true;
};

void read_frames(std::string_view bytes) try {
  Replay stream;
  stream.bytes = bytes;
  for (Channel channel(stream);;) channel.receive();
} catch (const LinkLost&) {
  return;
}

std::vector<RunRecord> converse(std::span<const std::string_view> lines) {
  Plan plan;
  const Request request = decode_request(lines.front());
  for (const RunSpec& spec : std::get<OpenHeat>(request).runs) plan.runs.push_back({spec});
  if (plan.runs.empty()) return {};
  std::vector<std::size_t> runs(plan.runs.size());
  std::iota(runs.begin(), runs.end(), 0);
  for (std::size_t run = 1; run < runs.size(); ++run) plan.runs[run].baselines = {0};

  auto stream = std::make_unique<Replay>();
  for (const std::string_view line : lines.subspan(1)) Channel(*stream).send(line);
  stream->records = false;
  AgentLink link({std::move(stream)}, Device(), [] {});
  const std::vector<Finding> findings = link.inspect(specs_of(plan, runs));
  Progress progress;
  HeatProgress heat(progress, "", {});
  std::vector<RunRecord> records;
  for (const Measurement& measurement : measure_heat(link, plan, runs, heat)) {
    RunRecord record{.spec = plan.runs[records.size()].spec,
                     .environment = link.environment(),
                     .files = findings[records.size()].files,
                     .measurements = {measurement}};
    if (measurement.failure) record.fail(*measurement.failure);
    derive_metrics(records.emplace_back(record));
  }
  return records;
}

}  // namespace
}  // namespace labbench

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace labbench;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  read_frames(text);
  std::vector<RunRecord> records;
  try {
    if (const auto lines = split(text, '\n'); !lines.empty()) records = converse(lines);
  } catch (const std::exception&) {
    return 0;
  }
  // What is stored must open again, so an exception here is a finding.
  for (const RunRecord& record : records) parse_record(print_record(record));
  return 0;
}
