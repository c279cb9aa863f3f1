pkg_check_modules(LTTNG_UST REQUIRED IMPORTED_TARGET lttng-ust>=2.13)

add_library(whoheld-probes MODULE provider.c requests.c verbatim.c)
target_link_libraries(whoheld-probes PRIVATE PkgConfig::LTTNG_UST)
target_link_options(whoheld-probes PRIVATE LINKER:-z,nodelete LINKER:-z,now
  -Xlinker "--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(whoheld-probes PROPERTIES LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
