# Every path is relative to the prefix, and the command finds its agents from its own place, so an
# installed tree can be moved.
include(CMakePackageConfigHelpers)

install(TARGETS labbench DESTINATION bin)
install(PROGRAMS ${LABBENCH_AGENTS} DESTINATION libexec/labbench)
# conda-forge's compilers write their own folder into what they link.
install(CODE [[
  file(GLOB agents $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/libexec/labbench/*-dynamic)
  foreach(agent ${agents})
    file(RPATH_REMOVE FILE ${agent})
  endforeach()]])
if(LABBENCH_ABSENT_AGENTS)
  list(JOIN LABBENCH_ABSENT_AGENTS " " absent)
  install(CODE "message(WARNING \"No agents for ${absent}; to have them, run scripts/build-agents and install again\")")
endif()

function(labbench_install_printed file)
  cmake_path(GET file PARENT_PATH folder)
  set(made ${PROJECT_BINARY_DIR}/share/${file})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/${folder})
  add_custom_command(OUTPUT ${made} COMMAND labbench ${ARGN} > ${made} DEPENDS labbench)
  target_sources(manuals PRIVATE ${made})
  install(FILES ${made} DESTINATION share/${folder})
endfunction()

add_custom_target(manuals ALL)
labbench_install_printed(man/man1/labbench.1 man)
labbench_install_printed(bash-completion/completions/labbench completion bash)
labbench_install_printed(zsh/vendor-completions/_labbench completion zsh)
labbench_install_printed(fish/vendor_completions.d/labbench.fish completion fish)

# Laid out as in the source tree, so that the manual's links and commands hold. The patterns leave
# out what running the examples there has left.
install(DIRECTORY config docs examples schemas DESTINATION share/labbench
  PATTERN results EXCLUDE PATTERN *.so EXCLUDE REGEX "docs/paper/." EXCLUDE)
install(FILES docs/paper/paper.tex docs/paper/sweep.yaml DESTINATION share/labbench/docs/paper)
install(FILES CHANGELOG.md LICENSE README.md DESTINATION share/labbench)
install(PROGRAMS scripts/install-vendors DESTINATION share/labbench/scripts)
install(FILES LICENSE DESTINATION share/doc/labbench RENAME copyright)
install(FILES kernels/candidate/labbench_candidate.h DESTINATION include)
install(FILES kernels/candidate/labbench_candidate.h DESTINATION share/labbench/kernels/candidate)

# For find_package(labbench).
install(FILES kernels/gpu_facts.h kernels/isa.h kernels/kernel.h DESTINATION include/labbench/kernels)
install(DIRECTORY kernels/matrix DESTINATION include/labbench/kernels FILES_MATCHING PATTERN *.h)
add_library(labbench_candidate INTERFACE)
target_include_directories(labbench_candidate INTERFACE $<INSTALL_INTERFACE:include>)
target_include_directories(labbench_kernels INTERFACE $<INSTALL_INTERFACE:include/labbench>)
target_compile_features(labbench_kernels INTERFACE $<INSTALL_INTERFACE:cxx_std_20>)
set_target_properties(labbench_candidate PROPERTIES EXPORT_NAME candidate)
set_target_properties(labbench_kernels PROPERTIES EXPORT_NAME kernels_archive)
set_target_properties(labbench_kernels_dynamic PROPERTIES EXPORT_NAME kernels)
install(TARGETS labbench_candidate labbench_kernels labbench_kernels_dynamic EXPORT labbench-targets
  ARCHIVE DESTINATION lib OBJECTS DESTINATION lib/labbench)
install(EXPORT labbench-targets NAMESPACE labbench:: DESTINATION lib/cmake/labbench)
write_basic_package_version_file(labbench-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/labbench-config.cmake ${PROJECT_BINARY_DIR}/labbench-config-version.cmake
  DESTINATION lib/cmake/labbench)

# The component that the tarball adds: the command's libraries, but for the C and C++ run times.
# An RPATH, unlike a RUNPATH, also serves the libraries that those need.
set_target_properties(labbench PROPERTIES INSTALL_RPATH $ORIGIN/../lib/labbench)
target_link_options(labbench PRIVATE LINKER:--disable-new-dtags)
install(CODE "set(command \"$<TARGET_FILE:labbench>\")
  include(\"${CMAKE_CURRENT_LIST_DIR}/bundle_libraries.cmake\")" COMPONENT libraries EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The labbench authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "reproducible ML-inference benchmarks")
set(CPACK_PACKAGE_DESCRIPTION "Runs a YAML sweep of GEMM kernels, llama.cpp and ONNX Runtime locally, over
SSH or in Kubernetes, and turns the records into tables and figures.")
set(CPACK_PACKAGE_FILE_NAME labbench-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gnuplot-nox | gnuplot, libopenblas0-pthread")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "openssh-client")
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/package_kinds.cmake)
set(CPACK_LABBENCH_BUILD ${PROJECT_BINARY_DIR})
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
