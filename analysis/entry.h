#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "analysis/record.h"

namespace labbench {

// A run to show, and those of its baselines that have a record. They need not be shown themselves.
struct Entry {
  const RunRecord* record;
  std::vector<const RunRecord*> baselines;
  bool is_baseline = false;
  bool is_missing = false;  // it is planned, and its record only stands in for one
  bool is_context = false;  // it was not selected, and is only there to be compared with
};

inline std::string_view status_of(const Entry& entry) {
  return entry.is_missing ? "missing" : name_of(entry.record->status);
}

template <class Test>
std::vector<Entry> entries_where(std::span<const Entry> entries, const Test& belongs) {
  std::vector<Entry> found;
  for (const Entry& entry : entries) {
    if (belongs(*entry.record)) found.push_back(entry);
  }
  return found;
}

}  // namespace labbench
