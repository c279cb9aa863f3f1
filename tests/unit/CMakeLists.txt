pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB sources CONFIGURE_DEPENDS *.c)
set(tests ${sources})
list(FILTER tests INCLUDE REGEX "/test_[^/]*$")
list(FILTER sources EXCLUDE REGEX "/test_[^/]*$")

add_library(whoheld-test-support STATIC ${sources})
target_link_libraries(whoheld-test-support PUBLIC whoheld-analysis PkgConfig::CMOCKA)

foreach(source IN LISTS tests)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE whoheld-test-support)
  add_test(NAME ${name} COMMAND ${name})
  # Without G_SLICE, GLib's own allocator hides leaks from ASan.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "G_SLICE=always-malloc;G_DEBUG=fatal-criticals")
endforeach()

add_subdirectory(tracer)
add_subdirectory(outside)
