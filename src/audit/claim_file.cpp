#include "src/audit/claim_file.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <boost/locale/encoding_utf.hpp>

#include <algorithm>
#include <cmath>
#include <map>

#include "agent/protocol/gemm_spec.h"
#include "analysis/roofline.h"
#include "analysis/tables/cells.h"
#include "analysis/tables/identity.h"
#include "analysis/utf8.h"
#include "src/campaign/stored_campaign.h"
#include "src/sweep/sweep_file.h"
#include "src/sweep/values.h"

namespace labbench {
namespace {

namespace fs = std::filesystem;
using yaml::Node;
using Units = std::map<std::string, double>;

// Drops whatever is not UTF-8.
std::string utf8_in(const std::string& text) { return boost::locale::conv::utf_to_utf<char>(text); }

// Much of the world writes a decimal comma.
void refuse_ambiguous_comma(std::string_view key, const std::string& typed) {
  std::string whole;
  std::string rest;
  if (!RE2::FullMatch(typed, R"(\s*([1-9]\d{0,2}),(\d{3}(?:[^\d,.][^,]{0,20})?))", &whole, &rest))
    return;
  throw InputError(fmt::format("{0} {1} is ambiguous; write {2}{3} or {2}.{3}", key,
                               in_quotes(typed), whole, rest));
}

class ClaimReader {
 public:
  explicit ClaimReader(const Node& root) : root_(root) {}

  // As in a sweep.
  [[nodiscard]] std::optional<Value> parameter(const char* key) const {
    const std::vector<Parameter>& all = find_workload("gemm")->parameters;
    return read(key, [&](std::string_view text) {
      return std::ranges::find(all, key, &Parameter::name)->read(text, {}).value;
    });
  }

  [[nodiscard]] std::optional<std::string> text_parameter(const char* key) const {
    const auto value = parameter(key);
    return value ? std::optional(to_text(*value)) : std::nullopt;
  }

  // As it is printed in a paper, perhaps with commas between the thousands.
  [[nodiscard]] std::optional<double> figure(const char* key, const Units& units,
                                             const char* rule) const {
    return read(key, [&](std::string_view typed) {
      if (typed.ends_with("MJ")) throw InputError("write millijoules as mJ, and megajoules in kJ");
      refuse_ambiguous_comma(key, std::string(typed));
      std::string text = squeezed(typed);
      if (RE2::FullMatch(text, R"([1-9]\d{0,2}((,\d{3}){2,}([^\d,][^,]*)?|,\d{3}\.[^,]*))"))
        std::erase(text, ',');
      return read_quantity(key, text, units, 1e-12, 1e18, rule);
    });
  }

  [[nodiscard]] std::optional<std::string> format(const char* key) const {
    return read(
        key, [&](std::string_view text) { return read_choice("format", text, claim_formats()); });
  }

  [[nodiscard]] std::optional<std::string> text(const char* key) const {
    return read(key, [&](std::string_view text) {
      if (utf8_in(std::string(text)) != text)
        throw InputError(fmt::format("{} is not UTF-8; save the file in that encoding", key));
      return abridged(text);
    });
  }

 private:
  template <class Read>
  std::optional<std::invoke_result_t<Read, std::string_view>> read(const char* key,
                                                                   const Read& read_text) const {
    const Node* node = root_.find(key);
    if (node == nullptr) return std::nullopt;
    return node->read_with(key, read_text);
  }

  const Node& root_;
};

// The best of the device's roofs, which favours the claim.
Peaks peaks_of_campaign(const fs::path& folder, const std::optional<std::string>& device,
                        const std::optional<std::string>& threads,
                        const std::optional<std::string>& gpu) {
  const StoredCampaign campaign = load_campaign(folder);
  Peaks peaks;
  std::string found;
  for (const RunRecord& record : campaign.records) {
    const RunSpec& spec = record.spec;
    if (spec.workload != kRoofWorkload || record.status != Status::ok) continue;
    if (gpu != (is_on_gpu(spec) ? std::optional(text_of(spec.parameters, "gpu")) : std::nullopt))
      continue;
    if ((device && lower_case(spec.device) != lower_case(*device)) ||
        (threads && text_of(spec.parameters, "threads") != *threads &&
         to_text(record.metrics.integer("threads_used")) != *threads)) {
      continue;
    }
    if (!found.empty() && found != spec.device)
      throw InputError("that campaign has several devices; name one with `device`");
    found = spec.device;
    const Roof roof = roof_of(spec.id, record.measurements.front());
    if (!roof.memory.empty())
      peaks.bytes_per_s = std::max(peaks.bytes_per_s.value_or(0), roof.memory.back().gbps * 1e9);
    if (roof.peak_gflops * 1e9 <= peaks.flops_per_s) continue;
    peaks.flops_per_s = roof.peak_gflops * 1e9;
    peaks.origin =
        "the fp32 and DRAM roofs measured on " + found +
        (gpu ? "'s GPU " + *gpu
             : fmt::format(" ({}) at {}", record.environment.value().cpu_model,
                           counted(static_cast<std::size_t>(record.metrics.integer("threads_used")),
                                   "thread")));
  }
  if (found.empty())
    throw InputError(folder.string() + " has no roofs for that `device`, `gpu` and `threads`");
  return peaks;
}

void read_figures(const ClaimReader& reader, Claim& claim) {
  const Units seconds{{"ns", 1e-9}, {"us", 1e-6}, {"µs", 1e-6},
                      {"μs", 1e-6}, {"ms", 1e-3}, {"s", 1}};
  for (const auto& [key, member] : {std::pair{"time", &Claim::time_s},
                                    {"baseline_time", &Claim::baseline_time_s},
                                    {"csr_time", &Claim::csr_time_s}}) {
    claim.*member = reader.figure(key, seconds, "a time with its unit, like 6.36 ms");
  }
  for (const auto& [key, member] : {std::pair{"tokens_per_s", &Claim::tokens_per_s},
                                    {"baseline_tokens_per_s", &Claim::baseline_tokens_per_s}}) {
    claim.*member = reader.figure(key, {{"", 1}, {"k", 1e3}, {"m", 1e6}, {"g", 1e9}},
                                  "a rate like 1200 or 40.5 M");
  }
  for (const auto& [key, member] :
       {std::pair{"energy", &Claim::energy_j}, {"baseline_energy", &Claim::baseline_energy_j}}) {
    claim.*member = reader.figure(
        key, {{"uj", 1e-6}, {"µj", 1e-6}, {"mj", 1e-3}, {"j", 1}, {"kj", 1e3}, {"wh", 3600}},
        "an energy with its unit, like 350.74 J");
  }
  claim.speedup = reader.figure("speedup", {{"", 1}, {"x", 1}}, "a ratio like 35.9x");
}

void read_energy_saved(const Node& node, Claim& claim) {
  claim.energy_saved = node.read_with(
      "energy_saved", [](std::string_view text) { return read_share("energy_saved", text); });
  std::string decimals;
  RE2::PartialMatch(node.text, R"(\.(\d*))", &decimals);
  const bool is_percent = node.text.find('%') != std::string::npos;
  claim.energy_saved_rounding =
      0.5 * std::pow(10, -static_cast<double>(decimals.size()) - (is_percent ? 2 : 0));
}

Peaks read_peaks(const Node& root, const Claim& claim, const fs::path& folder) {
  const ClaimReader reader(root);
  Peaks peaks{reader.figure("peak_gflops", {{"", 1e9}}, "a number"),
              reader.figure("peak_gbps", {{"", 1e9}}, "a number")};
  if (peaks.flops_per_s || peaks.bytes_per_s) peaks.origin = "the peaks that the claim file gives";
  const Node* roofs = root.find("roofs");
  if (roofs == nullptr) return peaks;
  if (!peaks.origin.empty()) roofs->refuse("give either `roofs` or the peaks");
  const auto device = reader.text("device");
  return roofs->read_with("roofs", [&](std::string_view text) {
    return peaks_of_campaign(folder / read_path(text), device, claim.threads, reader.text("gpu"));
  });
}

}  // namespace

Claim read_claim_file(const fs::path& file) {
  const yaml::NodePointer root = yaml::load(file);
  static_cast<void>(root->map("a claim"));
  root->allow_only({"name",
                    "source",
                    "shape",
                    "sparsity",
                    "pattern",
                    "batch",
                    "threads",
                    "format",
                    "baseline_format",
                    "activation_format",
                    "time",
                    "baseline_time",
                    "csr_time",
                    "speedup",
                    "tokens_per_s",
                    "baseline_tokens_per_s",
                    "energy",
                    "baseline_energy",
                    "energy_saved",
                    "peak_gflops",
                    "peak_gbps",
                    "roofs",
                    "device",
                    "gpu"},
                   "in a claim");
  const ClaimReader reader(*root);
  const auto shape = reader.text_parameter("shape");
  const auto sparsity = reader.parameter("sparsity");
  if (!shape || !sparsity)
    root->refuse("a claim needs `shape` and `sparsity`, like 7168x2048 and 87%");
  const auto [rows, columns] = parse_pair(*shape, 'x').value();
  Claim claim{.name = reader.text("name").value_or(utf8_in(file.stem())),
              .source = reader.text("source"),
              .rows = static_cast<std::int64_t>(rows),
              .columns = static_cast<std::int64_t>(columns),
              .sparsity = std::get<double>(*sparsity),
              .pattern = reader.text_parameter("pattern"),
              .threads = reader.text_parameter("threads"),
              .format = reader.format("format"),
              .baseline_format = reader.format("baseline_format"),
              .activation_format = reader.format("activation_format")};
  if (const auto batch = reader.parameter("batch")) claim.batch = std::get<std::int64_t>(*batch);
  read_figures(reader, claim);
  if (const Node* saved = root->find("energy_saved")) read_energy_saved(*saved, claim);
  if (!claim.time_s && !claim.speedup && !claim.tokens_per_s) {
    root->refuse("there is nothing to audit; give the claim's `time`, `speedup` or `tokens_per_s`");
  }
  claim.peaks = read_peaks(*root, claim, file.parent_path());
  return claim;
}

Plan plan_for(const Claim& claim, const fs::path& output) {
  const auto kernel_for = [](const std::optional<std::string>& format) -> std::string {
    if (format == "bf16" || format == "fp16") return "bf16";
    return format == "fp8" || format == "int8" || format == "fp4" || format == "int4" ? "fp8"
                                                                                      : "dense";
  };
  // Every word here is one of ours, or a canonical value.
  const std::string sweep = fmt::format(
      "sweeps: [{{workload: gemm, shape: {}x{}, batch: {}, sparsity: {}, pattern: {}, threads: {}, "
      "cache: warm, kernel: [{}, csr, sparse, {}]}}]",
      claim.rows, claim.columns,
      batch_of(claim)                         ? to_text(*batch_of(claim))
      : claim.time_s || claim.baseline_time_s ? "1"
                                              : "[1, 256]",
      claim.sparsity, claim.pattern ? '"' + *claim.pattern + '"' : "[random, rows]",
      claim.threads.value_or("[1, all]"),
      kernel_for(claim.baseline_format ? claim.baseline_format : claim.format),
      claim.format ? kernel_for(claim.format) : "sparse");
  return plan_from(*yaml::parse(sweep, "the claim's sweep"), "audit.yaml", output);
}

}  // namespace labbench
