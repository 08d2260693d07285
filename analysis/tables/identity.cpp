#include "analysis/tables/identity.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <set>
#include <unordered_map>

#include "analysis/tables/cells.h"

namespace labbench {
namespace {

// From the problem to the way that it is solved. Other names follow in alphabetical order.
constexpr std::array<std::string_view, 17> kOrder{
    "id",    "campaign", "device",  "workload", "argv", "model",   "weights", "layer", "shape",
    "batch", "sparsity", "pattern", "cache",    "gpu",  "threads", "isa",     "kernel"};

auto rank(std::string_view name) {
  return std::pair(std::ranges::find(kOrder, name) - kOrder.begin(), name);
}

template <class Visit>
void for_each_identity_field(const RunSpec& spec, const Visit& visit) {
  visit("device", spec.device);
  visit("workload", spec.workload);
  for (const auto& [name, value] : spec.parameters) visit(name, value);
  for (const auto& [name, value] : spec.labels) visit(name, value);
  visit("repeat", spec.repeat);
}

}  // namespace

Column identity_column(const std::string& name, bool numeric) {
  const auto cell = [name](const Fields& row) -> std::string {
    const Value* value = row.find(name);
    if (value == nullptr) return std::string(kNoValue);
    if (name == "threads" && *value == Value("all") && row.has("threads_used"))
      return fmt::format("all ({})", row.integer("threads_used"));
    return parameter_text(name, *value);
  };
  return {name, numeric, cell, "", Column::Role::key};
}

std::string text_of(const Fields& fields, std::string_view name) {
  const Value* value = fields.find(name);
  return value == nullptr ? "" : to_text(*value);
}

std::string key_of(const Fields& fields, std::span<const std::string> names) {
  std::string key;
  for (const std::string& name : names) key += text_of(fields, name) + '\0';
  return key;
}

bool is_determined(std::span<const Row> rows, const std::string& name,
                   std::span<const std::string> by) {
  std::unordered_map<std::string, std::string> values;
  return std::ranges::all_of(rows, [&](const Row& row) {
    const std::string value = text_of(row.fields, name);
    const bool is_unknown = value.empty() && (name == "environment" || name == "build");
    return is_unknown || values.try_emplace(key_of(row.fields, by), value).first->second == value;
  });
}

std::vector<std::string> hidden_differences(std::span<const Row> rows) {
  std::vector<std::string> names;
  if (!is_determined(rows, "environment", std::array<std::string, 1>{"device"}))
    names.emplace_back("environment");
  if (!is_determined(rows, "build",
                     std::array<std::string, 8>{"device", "workload", "kernel", "gpu", "model",
                                                "mode", "argv", "weights"})) {
    names.emplace_back("build");
  }
  return names;
}

std::vector<std::string> varying_fields(std::span<const Row> rows) {
  std::set<std::string> names;
  for (const Row& row : rows) {
    for (const auto& [name, value] : row.fields) {
      if (name == "status") break;  // the identity comes first
      names.insert(name);
    }
  }
  std::vector<std::string> varying;
  std::ranges::copy_if(names, std::back_inserter(varying), [&](const std::string& name) {
    return name != "id" && !is_determined(rows, name, {});
  });
  std::ranges::sort(varying, {}, rank);
  std::ranges::copy(hidden_differences(rows), std::back_inserter(varying));
  return varying;
}

std::vector<std::string> telling_fields(std::span<const Row> rows) {
  std::vector<std::string> varying = varying_fields(rows);
  std::vector<std::string> telling;
  std::ranges::copy_if(varying, std::back_inserter(telling), [](const std::string& name) {
    return name == "device" || name == "argv" || name == "model" || name == "kernel";
  });
  for (const std::string& name : varying) {
    if (!is_determined(rows, name, telling)) telling.push_back(name);
  }
  std::erase_if(varying,
                [&](const std::string& name) { return std::ranges::count(telling, name) == 0; });
  return varying;
}

std::string title_of(const Fields& fields, std::span<const std::string> names) {
  std::vector<std::string> parts;
  for (const std::string& name : names) {
    const Value* value = fields.find(name);
    if (value == nullptr) continue;
    const bool speaks = name == "kernel" || name == "device" || name == "model" ||
                        name == "shape" || name == "layer";
    parts.push_back((speaks ? "" : name + " ") + parameter_text(name, *value));
  }
  std::erase(parts, "");
  return fmt::format("{}", fmt::join(parts, ", "));
}

Fields identity_of(const RunSpec& spec) {
  std::vector<std::pair<decltype(rank("")), Value>> entries;
  for_each_identity_field(spec, [&](std::string_view name, const Value& value) {
    entries.emplace_back(rank(name), value);
  });
  std::ranges::sort(entries, {}, [](const auto& entry) { return entry.first; });
  Fields fields;
  fields.reserve(entries.size() + 2);
  fields.set("id", spec.id);
  for (auto& [order, value] : entries) fields.set(order.second, std::move(value));
  return fields;
}

std::string parameter_text(std::string_view name, const Value& value) {
  if (const auto* number = std::get_if<double>(&value)) {
    if (name == "sparsity" || name == "precision") return fmt::format("{:.12g}%", *number * 100);
    if (name == "max_time" || name == "sustain" || name == "idle")
      return fmt::format("{} s", *number);
    if (name == "frequency") return fmt::format("{} MHz", *number);
    if (name == "cooldown") return fmt::format("{} °C", *number);
  }
  return to_text(value);
}

std::string short_title(std::span<const RunSpec* const> specs) {
  const RunSpec& first = *specs.front();
  std::string title = first.device + " " + first.workload;
  if (first.command)
    title += fmt::format(", {:.60}", fmt::format("{}", fmt::join(first.command->argv, " ")));
  for (const std::string_view name :
       {"model", "weights", "shape", "batch", "sparsity", "threads", "kernel"}) {
    std::vector<std::string> values;
    for (const RunSpec* spec : specs) {
      const Value* value = spec->parameters.find(name);
      if (value == nullptr || *value == Value(0.0)) continue;
      const std::string text = parameter_text(name, *value);
      if (std::ranges::count(values, text) == 0) values.push_back(text);
    }
    if (values.empty()) continue;
    const bool is_plain =
        name == "model" || name == "weights" || name == "shape" || name == "kernel";
    title +=
        fmt::format(", {}{}{}", is_plain ? "" : name, is_plain ? "" : " ", fmt::join(values, "/"));
  }
  return first.repeat == 1 ? title : fmt::format("{}, repeat {}", title, first.repeat);
}

std::string trouble_text(const RunSpec& spec, const Failure& failure) {
  return fmt::format("{} ({}): {}: {}", short_title(std::array{&spec}), spec.id,
                     name_of(failure.reason), failure.detail);
}

void add_identity_columns(Table& table, std::span<const RunSpec* const> specs) {
  struct Seen {
    Value first;
    std::size_t alike = 0;
  };
  std::map<std::string_view, Seen> seen;
  for (const RunSpec* spec : specs) {
    for_each_identity_field(*spec, [&](std::string_view name, const Value& value) {
      auto found = seen.find(name);
      if (found == seen.end()) found = seen.emplace(name, Seen{value}).first;
      if (found->second.first == value) ++found->second.alike;
    });
  }
  std::vector<std::pair<std::string, Seen>> ordered(seen.begin(), seen.end());
  std::ranges::sort(ordered, {}, [](const auto& entry) { return rank(entry.first); });

  std::vector<Column> columns;
  std::vector<std::string> constants;
  for (const auto& [name, values] : ordered) {
    // How many "all" came to can differ from row to row.
    if (values.alike < specs.size() || name == "kernel" ||
        (name == "threads" && values.first == Value("all"))) {
      columns.push_back(identity_column(name, !std::holds_alternative<std::string>(values.first)));
    } else if (name != "repeat" || values.first != Value(std::int64_t{1})) {
      constants.push_back(name + " " + parameter_text(name, values.first));
    }
  }
  table.columns.insert(table.columns.begin(), columns.begin(), columns.end());
  if (!constants.empty()) table.caption += fmt::format(": {}", fmt::join(constants, ", "));
}

}  // namespace labbench
