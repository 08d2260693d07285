#include "analysis/imports/imports.h"

#include <stdexcept>

#include "agent/protocol/json.h"
#include "analysis/imports/sources.h"
#include "analysis/metrics.h"

namespace labbench {

Imported import_records(const std::string& text, const std::string& file) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    throw std::runtime_error("it is UTF-16, as Windows PowerShell writes; save it as UTF-8");
  const bool is_lab = text.find("\"lab_version\"") != std::string::npos;
  Imported imported = is_lab ? Imported{records_of_lab(text)} : records_of_bench(text);
  const std::string hash = sha256(text);
  for (RunRecord& record : imported.records) {
    record.origin->file = file;
    record.origin->sha256 = hash;
    record.spec.labels.set("imported_from", record.origin->format);
    // However the file was saved.
    record.spec.id = sha256(json::dump(json::parse_document(record.origin->text)));
    derive_metrics(record);
  }
  return imported;
}

void derive_imported_metrics(RunRecord& record) {
  const Origin& origin = record.origin.value();
  if (origin.format == kLabFormat) return derive_from_lab(record);
  derive_from_test(parse_llama_bench(origin.text).at(0), record);
}

}  // namespace labbench
