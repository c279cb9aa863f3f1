cmake_minimum_required(VERSION 3.22)
project(whoheld VERSION 0.1.0 LANGUAGES C)

option(WHOHELD_WERROR "Treat warnings as errors" OFF)
option(WHOHELD_UNIT_TESTS "Build the unit tests, and all they link, with ASan and UBSan" OFF)
option(WHOHELD_PORTABLE "Build the tracer as for a processor other than x86-64" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
# Libraries outside the loader's folders, such as an LTTng in /opt, are still found once installed.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

add_compile_options(-Wall -Wextra $<$<BOOL:${WHOHELD_WERROR}>:-Werror>)
add_compile_options("-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=")
add_compile_definitions(_GNU_SOURCE WHOHELD_VERSION="${PROJECT_VERSION}")
include_directories("${PROJECT_SOURCE_DIR}")

find_package(PkgConfig REQUIRED)

if(WHOHELD_UNIT_TESTS)
  # Instrumented code is slow to compile at -O2.
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
  enable_testing()
  # Only what the tests link is built.
  set(unless_tested EXCLUDE_FROM_ALL)
endif()

add_subdirectory(probes ${unless_tested})
add_subdirectory(tracer ${unless_tested})
add_subdirectory(analysis)
add_subdirectory(outside)
add_subdirectory(cli ${unless_tested})
add_subdirectory(python ${unless_tested})
add_subdirectory(packaging ${unless_tested})

if(WHOHELD_UNIT_TESTS)
  add_subdirectory(tests/unit)
endif()
