#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <system_error>
#include <utility>

#include "analysis/compare/sides.h"
#include "analysis/imports/imports.h"
#include "analysis/tables/cells.h"
#include "analysis/utf8.h"
#include "src/campaign/store.h"
#include "src/campaign/stored_campaign.h"
#include "src/cli/commands.h"
#include "src/sweep/values.h"
#include "src/system/files.h"
#include "src/system/say.h"

namespace labbench::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t kMostFileBytes = 64 << 20;

// Each with the name that its records give it, which leaves out the folders above the argument.
std::map<fs::path, std::string> files_of(const std::vector<std::string>& arguments,
                                         const fs::path& output) {
  std::map<fs::path, std::string> files;
  for (const std::string& argument : arguments) {
    if (!fs::exists(argument)) throw InputError("there is no file or folder " + argument);
    // A pipe has no canonical path. Reading it says what is wrong.
    const bool is_special = fs::is_other(argument);
    const fs::path path = is_special ? fs::path(argument) : fs::canonical(argument);
    if (!fs::is_directory(path)) {
      files[path] = path.filename();
      continue;
    }
    for (fs::recursive_directory_iterator entry(path); entry != end(entry); ++entry) {
      const fs::path& file = entry->path();
      const std::string kind = lower_case(file.extension().string());
      if (file.filename().string().starts_with('.') || file == output) {
        entry.disable_recursion_pending();
      } else if ((kind == ".json" || kind == ".jsonl") && file.filename() != "index.jsonl" &&
                 !fs::is_directory(file)) {
        files[file] = file.lexically_relative(path.parent_path());
      }
    }
  }
  if (files.empty()) throw InputError("there is no .json or .jsonl file there");
  return files;
}

std::string read_text(const fs::path& file) {
  std::error_code is_not_plain;
  if (fs::file_size(file, is_not_plain) > kMostFileBytes && !is_not_plain)
    throw InputError("cannot import " + file.string() + ": it is larger than 64 MiB");
  try {
    return read_whole(file);
  } catch (const std::runtime_error& error) {
    throw InputError(error.what());
  }
}

std::vector<RunRecord> read_records(const fs::path& file, const std::string& name,
                                    const std::string& device) {
  const std::string text = read_text(file);
  try {
    Imported imported = import_records(text, name);
    for (RunRecord& record : imported.records) {
      record.spec.device =
          read_name("a device's name", device.empty() ? record.spec.device : device);
      record.spec.id = sha256(record.spec.device + record.spec.id).substr(0, 16);
    }
    if (imported.is_cut_short) {
      say(fmt::format("{} is cut short after {}; any later ones failed or were lost", file.string(),
                      counted(imported.records.size(), "whole test")));
    }
    return std::move(imported.records);
  } catch (const std::exception& error) {
    throw InputError(fmt::format("cannot import {}: {}", file.string(), abridged(error.what())));
  }
}

std::string kind_of(const RunRecord& record) {
  return match_key(record.spec, {}) + record.origin.value_or(Origin()).setup.value_or("");
}

}  // namespace

int import_results(const Arguments& arguments) {
  const ResultsFolder folder(output_folder(arguments.output, "results/imported"));
  if (fs::exists(folder.own("plan"))) {
    throw InputError(folder.root().string() +
                     " is a campaign's folder; import into another, and report on both");
  }
  std::vector<RunRecord> records;
  for (const auto& [file, name] :
       files_of(arguments.folders, fs::weakly_canonical(fs::absolute(folder.root()))))
    std::ranges::move(read_records(file, name, arguments.device), std::back_inserter(records));

  Store store(folder);
  std::set<std::string> ids;
  // Runs with the same parameters are repeats, and so never look alike.
  std::map<std::string, std::int64_t> repeats;
  if (!folder.all_runs().empty()) {
    for (const RunRecord& record : load_campaign(folder.root()).records) {
      ids.insert(record.spec.id);
      std::int64_t& last = repeats[kind_of(record)];
      last = std::max(last, record.spec.repeat);
    }
  }
  std::map<std::string, std::vector<StoredRecord>> by_device;
  std::size_t added = 0;
  for (RunRecord& record : records) {
    if (!ids.insert(record.spec.id).second) continue;
    record.spec.repeat = ++repeats[kind_of(record)];
    by_device[record.spec.device].push_back({&record, true});
    ++added;
  }
  for (const auto& [device, own] : by_device) store.land(own);
  say(fmt::format(
      "{} imported into {}{}", counted(added, "record"), folder.root().string(),
      added == records.size() ? "" : fmt::format("; {} there already", records.size() - added)));
  return kDone;
}

}  // namespace labbench::cli
