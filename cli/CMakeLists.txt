pkg_check_modules(LTTNG_CTL REQUIRED IMPORTED_TARGET lttng-ctl>=2.13)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/consumerd/[^/]*$")
add_executable(whoheld ${sources})
target_link_libraries(whoheld PRIVATE whoheld-analysis PkgConfig::LTTNG_CTL)
target_compile_definitions(whoheld PRIVATE
  WH_LTTNG_PAUSES_FOR_EACH_PROCESS=$<VERSION_LESS:${LTTNG_CTL_VERSION},2.13.11>)

add_library(whoheld-consumerd MODULE consumerd/short_pause.c)
