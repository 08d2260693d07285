#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/record.h"

namespace labbench {

// Adds to an `ok` record of llama.cpp or ONNX Runtime that already has its time.
void derive_model_metrics(RunRecord& record);

void add_model_warnings(const RunSpec& spec, const ModelFacts& facts,
                        std::vector<std::string>& warnings);

// One round's value of a rate or a latency, if it has one.
std::optional<double> model_metric_in(const RunSpec& spec, const Round& round,
                                      std::string_view metric);

// Of one repetition.
double mean_decode_s(const Generation& generation);

// Whether it is, or could be taken for, one of these workloads' metrics.
bool is_model_metric(std::string_view name);

}  // namespace labbench
