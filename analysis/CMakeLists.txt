add_library(labbench_analysis STATIC
  command_metrics.cpp
  environment_change.cpp
  formats/csv.cpp
  formats/grid.cpp
  formats/json.cpp
  formats/latex.cpp
  formats/markdown.cpp
  formats/text.cpp
  gemm_metrics.cpp
  metrics.cpp
  pairing.cpp
  record.cpp
  roofline.cpp
  statistics.cpp
  stopping_rule.cpp
  tables/cells.cpp
  tables/command_table.cpp
  tables/parity_table.cpp
  tables/roofline_table.cpp
  tables/run_rows.cpp
  tables/speedup_table.cpp)
target_link_libraries(labbench_analysis PUBLIC labbench_protocol fmt::fmt PkgConfig::re2 PRIVATE Boost::headers)
labbench_plain_code(labbench_analysis <fmt/format.h>)
