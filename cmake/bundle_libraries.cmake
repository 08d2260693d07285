# Installs the shared libraries of `command`, with the copyright files of their Debian packages.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${command} RESOLVED_DEPENDENCIES_VAR libraries
  PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|pthread|resolv|rt|gcc_s|stdc\\+\\+)\\.so")
foreach(library ${libraries})
  file(INSTALL ${library} DESTINATION ${CMAKE_INSTALL_PREFIX}/lib/labbench FOLLOW_SYMLINK_CHAIN)
  cmake_path(GET library FILENAME name)
  execute_process(COMMAND dpkg-query --search */${name} OUTPUT_VARIABLE owner ERROR_QUIET)
  if(owner MATCHES "^([^:]+):")
    file(REAL_PATH /usr/share/doc/${CMAKE_MATCH_1}/copyright notice)
    file(INSTALL ${notice} DESTINATION ${CMAKE_INSTALL_PREFIX}/share/doc/labbench/${CMAKE_MATCH_1} OPTIONAL)
  endif()
endforeach()
