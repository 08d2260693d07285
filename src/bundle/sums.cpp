#include "src/bundle/sums.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <boost/algorithm/string/replace.hpp>

#include <map>

#include "agent/protocol/sha256.h"
#include "agent/protocol/text.h"
#include "src/sweep/input_error.h"
#include "src/system/files.h"

namespace labbench {
namespace {

namespace fs = std::filesystem;

// By their names in the list, which doubles backslashes.
std::map<std::string, fs::directory_entry> files_in(const fs::path& folder) {
  std::map<std::string, fs::directory_entry> files;
  for (auto entry = fs::recursive_directory_iterator(folder); entry != end(entry); ++entry) {
    const std::string name = entry->path().lexically_relative(folder);
    if (name == ".git") entry.disable_recursion_pending();
    if (name != kSums && !fs::is_directory(entry->symlink_status()))
      files[boost::replace_all_copy(name, "\\", "\\\\")] = *entry;
  }
  return files;
}

// What a file manager leaves, and what labbench writes by default. No report of the bundle reads
// it.
bool is_litter(const std::string& name) {
  static const RE2 kLitter(
      R"((.*/)?(\.DS_Store|\.gitattributes|\._[^/]*|Thumbs\.db)|\.labbench/lock|results/[^/]+/.*|(figures|report)/[^/]*\.(csv|dat|gp|pdf|png|svg|tex))");
  return RE2::FullMatch(name, kLitter);
}

}  // namespace

std::string print_sums(const fs::path& folder) {
  std::string text;
  for (const auto& [name, file] : files_in(folder)) {
    text += fmt::format("{}{}  {}\n", name.find('\\') == std::string::npos ? "" : "\\",
                        file_sha256(file), name);
  }
  return text;
}

std::vector<std::string> faults_in_sums(const fs::path& folder) {
  constexpr std::size_t kMostFaults = 1000;
  static const RE2 kLine(R"((?:\xEF\xBB\xBF)?\\?([[:xdigit:]]{64}) [ *](?:\./)?(.*?)\r?)",
                         RE2::Latin1);
  if (!is_bundle(folder))
    throw InputError(folder.string() + " is not a bundle: it has no " + kSums);
  std::map<std::string, fs::directory_entry> files = files_in(folder);
  std::vector<std::string> faults;
  const std::string listed = read_whole(folder / kSums);
  for (const std::string_view line : split(listed, '\n')) {
    if (trimmed(line).empty()) continue;
    if (faults.size() == kMostFaults) return faults;
    std::string hash;
    std::string name;
    if (!RE2::FullMatch({line.data(), line.size()}, kLine, &hash, &name)) {
      faults.push_back(
          fmt::format("{} has a line that is not HASH  NAME: {}", kSums, in_quotes(line)));
    } else if (const auto found = files.extract(name); found.empty()) {
      faults.push_back(in_quotes(name) + " is listed and missing");
    } else if (!fs::is_regular_file(found.mapped().symlink_status())) {
      faults.push_back(name + " is not a plain file");
    } else if (file_sha256(found.mapped()) != lower_case(hash)) {
      faults.push_back(name + " has changed");
    }
  }
  for (const auto& [name, file] : files) {
    if (!is_litter(name) || !fs::is_regular_file(file.symlink_status()))
      faults.push_back(name + " is not listed in " + kSums);
  }
  return faults;
}

}  // namespace labbench
