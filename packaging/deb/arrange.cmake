# CPack runs this on the installed files, to put them as Debian has them.

if(NOT CPACK_GENERATOR STREQUAL DEB)
  return()
endif()

# CPack would go on without it, and leave the libraries out of the package's dependencies.
find_program(shlibdeps dpkg-shlibdeps)
if(NOT shlibdeps)
  message(FATAL_ERROR "The package needs dpkg-shlibdeps. Install it: sudo apt install dpkg-dev")
endif()

set(prefix "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}")
set(share "${prefix}/share")

file(RENAME "${share}/zsh/site-functions" "${share}/zsh/vendor-completions")
file(COPY_FILE "${share}/doc/whoheld/LICENSE" "${share}/doc/whoheld/copyright")
configure_file("${CMAKE_CURRENT_LIST_DIR}/lintian-overrides" "${share}/lintian/overrides/whoheld"
  COPYONLY NO_SOURCE_PERMISSIONS)
if(EXISTS "${share}/man/man1/whoheld.1")
  execute_process(COMMAND gzip --best --no-name "${share}/man/man1/whoheld.1"
    COMMAND_ERROR_IS_FATAL ANY)
endif()

# Folders were made with the umask of whoever runs this.
execute_process(COMMAND chmod -R u=rwX,go=rX "${prefix}" COMMAND_ERROR_IS_FATAL ANY)
