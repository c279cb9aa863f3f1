# What `cmake --install` and `cpack` put where. docs/install.md has the same list for users.

# The command looks in ../lib, and the tracer beside itself, so these folders are not configurable.
install(TARGETS whoheld DESTINATION bin)
install(TARGETS whoheld-tracer whoheld-probes whoheld-consumerd DESTINATION lib)
install(DIRECTORY ../python/whoheld DESTINATION lib/whoheld/python PATTERN __pycache__ EXCLUDE)

install(FILES ../README.md ../LICENSE DESTINATION share/doc/whoheld)
install(DIRECTORY ../docs ../examples DESTINATION share/doc/whoheld PATTERN __pycache__ EXCLUDE)

install(FILES completions/whoheld.bash DESTINATION share/bash-completion/completions RENAME whoheld)
install(FILES completions/whoheld.zsh DESTINATION share/zsh/site-functions RENAME _whoheld)
install(FILES completions/whoheld.fish DESTINATION share/fish/vendor_completions.d)

add_executable(whoheld-manual manual.c)
target_link_libraries(whoheld-manual PRIVATE whoheld-commands)
set_target_properties(whoheld-manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "No man page: set CMAKE_CROSSCOMPILING_EMULATOR to run the program that writes it")
else()
  set(template "${CMAKE_CURRENT_SOURCE_DIR}/whoheld.1.in")
  add_custom_command(OUTPUT whoheld.1 DEPENDS whoheld-manual "${template}" VERBATIM
    COMMAND whoheld-manual "${template}" whoheld.1)
  add_custom_target(whoheld-man-page ALL DEPENDS whoheld.1)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/whoheld.1" DESTINATION share/man/man1)
endif()

include(deb/package.cmake)
