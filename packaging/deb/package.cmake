# The .deb that `cpack` makes.

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/arrange.cmake")

set(CPACK_PACKAGE_CONTACT "The whoheld authors" CACHE STRING "The Maintainer of the .deb")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "lock and GIL contention tracer for threaded Python")
set(CPACK_PACKAGE_DESCRIPTION [[
whoheld shows who waited in a threaded Python program, for what, and who held
it: the GIL, locks and queues, down to the culprit's line. It needs no change
to the program and no root. A preloaded library counts inside the process and
emits through LTTng, and the whoheld command records and reports.]])

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
# lttng-sessiond is run, not linked. Babeltrace's ctf plugin comes in its library's package.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "lttng-tools (>= 2.13)")

set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
  "${CMAKE_CURRENT_LIST_DIR}/prerm" "${CMAKE_CURRENT_LIST_DIR}/triggers")
# Without these two, CPack writes ones that call ldconfig, which is the trigger's job.
foreach(script postinst postrm)
  file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/${script}" "#!/bin/sh\nset -e\n")
  list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${CMAKE_CURRENT_BINARY_DIR}/${script}")
endforeach()

include(CPack)
