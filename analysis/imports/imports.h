#pragma once

#include <string>
#include <vector>

#include "analysis/record.h"

// Other tools' results as records.
namespace labbench {

// Of records of ML Systems Lab, or of the output of llama-bench. Each id is a hash of the
// content alone. `file` is only its name. Throws std::runtime_error.
std::vector<RunRecord> import_records(const std::string& text, const std::string& file);

// From the record's origin.
void derive_imported_metrics(RunRecord& record);

}  // namespace labbench
