#pragma once

#include <span>

#include "analysis/figures/figure.h"

namespace labbench {

// Each run's power and temperature, over the time of its first heat.
Figure trace_figure(std::span<const Entry> entries);

}  // namespace labbench
