add_library(labbench_analysis STATIC
  audit/audit.cpp
  audit/replication.cpp
  command_metrics.cpp
  compare/between.cpp
  compare/contrast.cpp
  compare/series.cpp
  compare/sides.cpp
  compare/within.cpp
  energy.cpp
  environment_change.cpp
  formats/csv.cpp
  formats/grid.cpp
  formats/json.cpp
  formats/latex.cpp
  formats/markdown.cpp
  formats/text.cpp
  gemm_metrics.cpp
  machine_state.cpp
  metrics.cpp
  pairing.cpp
  record.cpp
  roofline.cpp
  statistics.cpp
  stopping_rule.cpp
  tables/cells.cpp
  tables/command_table.cpp
  tables/comparison_table.cpp
  tables/energy_table.cpp
  tables/parity_table.cpp
  tables/roofline_table.cpp
  tables/run_rows.cpp
  tables/speedup_table.cpp
  tables/start_table.cpp
  traces.cpp)
target_link_libraries(labbench_analysis PUBLIC labbench_protocol fmt::fmt PkgConfig::re2 PRIVATE Boost::headers)
labbench_plain_code(labbench_analysis <fmt/format.h>)
