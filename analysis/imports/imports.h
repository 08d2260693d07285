#pragma once

#include <string>
#include <vector>

#include "analysis/record.h"

// Other tools' results as records.
namespace labbench {

struct Imported {
  std::vector<RunRecord> records;
  bool is_cut_short = false;  // as llama-bench leaves its array when a test fails
};

// Of records of ML Systems Lab, or of the output of llama-bench. Each id is a hash of the
// content alone. `file` is only its name. Throws std::runtime_error.
Imported import_records(const std::string& text, const std::string& file);

// From the record's origin.
void derive_imported_metrics(RunRecord& record);

}  // namespace labbench
