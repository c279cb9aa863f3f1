pkg_check_modules(CLI_LIBRARIES REQUIRED IMPORTED_TARGET gio-2.0 lttng-ctl>=2.13)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(whoheld ${sources})
target_link_libraries(whoheld PRIVATE PkgConfig::CLI_LIBRARIES $<TARGET_NAME_IF_EXISTS:whoheld-analysis>)
