pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.72)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(BABELTRACE REQUIRED IMPORTED_TARGET babeltrace2)
pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET libprotobuf-c zlib)
find_program(PROTOC_C protoc-c REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

file(GLOB page_files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/page/*")
add_custom_command(OUTPUT page_files.c DEPENDS ${page_files} VERBATIM
  COMMAND "${CMAKE_COMMAND}" -DOUTPUT=page_files.c -P "${PROJECT_SOURCE_DIR}/page/embed.cmake")

# Made while configuring, since the linters need the header and build nothing.
set(proto "${CMAKE_CURRENT_SOURCE_DIR}/export/pprof.proto")
set(proto_source "${CMAKE_CURRENT_BINARY_DIR}/pprof.pb-c.c")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${proto}")
if("${proto}" IS_NEWER_THAN "${proto_source}")
  execute_process(COMMAND "${PROTOC_C}" "--c_out=${CMAKE_CURRENT_BINARY_DIR}" pprof.proto
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/export" COMMAND_ERROR_IS_FATAL ANY)
endif()
set_source_files_properties(export/pprof.c PROPERTIES
  COMPILE_OPTIONS "-isystem;${CMAKE_CURRENT_BINARY_DIR}")

add_library(whoheld-analysis STATIC ${sources} page_files.c "${proto_source}")
target_link_libraries(whoheld-analysis
  PUBLIC PkgConfig::GLIB PkgConfig::JANSSON
  PRIVATE PkgConfig::BABELTRACE PkgConfig::LIBDW PkgConfig::PROTOBUF_C -l:libstdc++.so.6 m)
