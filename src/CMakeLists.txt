add_library(labbench_host STATIC
  audit/claim_file.cpp
  bundle/anonymiser.cpp
  bundle/bundle.cpp
  bundle/reproduction.cpp
  bundle/sums.cpp
  bundle/verification.cpp
  campaign/agent_link.cpp
  campaign/campaign.cpp
  campaign/device_work.cpp
  campaign/estimate.cpp
  campaign/interrupt.cpp
  campaign/lane.cpp
  campaign/ledger.cpp
  campaign/measure_heat.cpp
  campaign/progress.cpp
  campaign/results_folder.cpp
  campaign/resume.cpp
  campaign/scheduler.cpp
  campaign/sources.cpp
  campaign/store.cpp
  campaign/stored_campaign.cpp
  report/campaigns.cpp
  report/paper.cpp
  report/plots.cpp
  report/tables.cpp
  sweep/command_rules.cpp
  sweep/device.cpp
  sweep/gemm_rules.cpp
  sweep/globs.cpp
  sweep/input_error.cpp
  sweep/kernel_definitions.cpp
  sweep/kubernetes_access.cpp
  sweep/model_rules.cpp
  sweep/models.cpp
  sweep/names.cpp
  sweep/plan.cpp
  sweep/report_section.cpp
  sweep/selection.cpp
  sweep/shelf.cpp
  sweep/ssh_access.cpp
  sweep/state_rules.cpp
  sweep/stored_sweep.cpp
  sweep/sweep.cpp
  sweep/sweep_file.cpp
  sweep/values.cpp
  sweep/weight_files.cpp
  sweep/workload_rules.cpp
  sweep/yaml_reader.cpp
  sweep/yaml_tree.cpp
  sweep/yaml_writer.cpp
  system/files.cpp
  system/memory.cpp
  system/say.cpp
  transport/agents.cpp
  transport/bootstrap.cpp
  transport/kubernetes_transport.cpp
  transport/pod.cpp
  transport/remote_shell.cpp
  transport/ssh_host_key.cpp
  transport/ssh_options.cpp
  transport/ssh_session.cpp
  transport/ssh_transport.cpp
  transport/subprocess.cpp
  transport/transport.cpp)
# yaml-cpp's target got a namespace in 0.8.
target_link_libraries(labbench_host
  PUBLIC labbench_analysis labbench_kernels
  PRIVATE Boost::headers ssh $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)
labbench_plain_code(labbench_host <fmt/format.h>)

set(starter_file ${PROJECT_SOURCE_DIR}/config/starter.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${starter_file})
file(READ ${starter_file} starter)
file(CONFIGURE OUTPUT starter.inc CONTENT "R\"yaml(@starter@)yaml\"\n" @ONLY)

add_executable(labbench
  cli/audit.cpp
  cli/bundle.cpp
  cli/compare.cpp
  cli/completion.cpp
  cli/doctor.cpp
  cli/emulate.cpp
  cli/import.cpp
  cli/init.cpp
  cli/main.cpp
  cli/man_page.cpp
  cli/output.cpp
  cli/plan.cpp
  cli/reparse.cpp
  cli/report.cpp
  cli/reproduce.cpp
  cli/run.cpp
  cli/status.cpp)
target_include_directories(labbench PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(labbench PRIVATE labbench_host labbench_kernels_dynamic CLI11::CLI11)
labbench_plain_code(labbench <fmt/format.h>)
add_dependencies(labbench labbench-agents)

add_subdirectory(monitor)
