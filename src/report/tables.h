#pragma once

#include <span>
#include <vector>

#include "analysis/formats/macros.h"
#include "analysis/tables/tables.h"
#include "src/sweep/report_section.h"

// From what was asked for to tables and macros. All throw InputError.
namespace labbench {

// Who reads it decides what "main" is: the table of each workload that has runs; for people also
// those of energy and starts; and in a browser every table that has rows.
enum class Reader : std::uint8_t { program, person, browser };
std::vector<Table> make_tables(const ReportItem& item, std::span<const Entry> entries,
                               Reader reader);

// The item's one macro, or with no name one for each row that has the metric. A run that could
// never have it is passed over; one that failed, or stands in for a missing one, is not.
std::vector<Macro> make_macros(const ReportItem& item, std::span<const Entry> entries);

}  // namespace labbench
