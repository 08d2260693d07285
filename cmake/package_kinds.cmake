# CPack reads this once for each kind of package.
if(CPACK_GENERATOR STREQUAL "DEB")
  # CPack's own search would also take in the other architectures' agents, and fail on them.
  set(scratch ${CPACK_LABBENCH_BUILD}/_CPack_Packages)
  file(WRITE ${scratch}/debian/control "")
  execute_process(COMMAND dpkg-shlibdeps -O ${CPACK_LABBENCH_BUILD}/bin/labbench
    WORKING_DIRECTORY ${scratch} OUTPUT_VARIABLE needs OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET
    COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "shlibs:Depends=" "" CPACK_DEBIAN_PACKAGE_DEPENDS "${needs}")
else()
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${CPACK_LABBENCH_BUILD} labbench libraries /)
endif()
