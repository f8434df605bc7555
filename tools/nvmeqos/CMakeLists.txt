# SPDX-License-Identifier: GPL-2.0
cmake_minimum_required(VERSION 3.20)
project(nvmeqos VERSION 0.2.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The tool spends its time in the kernel, so the default favours a quick build.
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O1)
endif()
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
add_compile_definitions(_GLIBCXX_ASSERTIONS)

# Most of a file's compile time goes on library headers, so each folder is one translation unit.
# The names that its files keep to themselves must therefore differ.
option(CMAKE_UNITY_BUILD "Compile each folder as one unit" ON)
function(group_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${name})
  endforeach()
endfunction()

find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBS REQUIRED IMPORTED_TARGET
  fmt
  libibverbs
  libmlx5
  libnl-genl-3.0
  libnl-route-3.0
  libpcap
  libibumad
  librdmacm
)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB core_sources CONFIGURE_DEPENDS src/model/*/*.cpp src/output/*.cpp src/sys/*.cpp)
add_library(core STATIC ${core_sources})
group_by_folder(core ${core_sources})
target_include_directories(core PUBLIC src ../../kmod/common)
target_link_libraries(core PUBLIC PkgConfig::LIBS nlohmann_json::nlohmann_json PRIVATE resolv)
target_precompile_headers(core PRIVATE
  <algorithm> <array> <map> <memory> <optional> <set> <stdexcept> <string> <vector> <fmt/core.h>
  src/model/base/json.h)

# Each file in src/cmd registers its own commands.
file(GLOB command_sources CONFIGURE_DEPENDS src/cmd/*.cpp)
add_executable(nvmeqos src/main.cpp ${command_sources})
group_by_folder(nvmeqos ${command_sources})
target_link_libraries(nvmeqos PRIVATE core CLI11::CLI11)
target_precompile_headers(nvmeqos REUSE_FROM core)
# Optimising CLI11 doubles the time this file takes, for code that runs once.
set_source_files_properties(src/main.cpp PROPERTIES
  COMPILE_OPTIONS -O0
  COMPILE_DEFINITIONS NVMEQOS_VERSION="${PROJECT_VERSION}"
  SKIP_PRECOMPILE_HEADERS ON)
set_source_files_properties(src/cmd/selftest.cpp PROPERTIES
  COMPILE_DEFINITIONS NVMEQOS_VERSION="${PROJECT_VERSION}")

find_package(GTest QUIET)
file(GLOB test_sources CONFIGURE_DEPENDS tests/*_test.cpp)
if(GTest_FOUND AND test_sources)
  add_executable(nvmeqos-tests EXCLUDE_FROM_ALL ${test_sources})
  group_by_folder(nvmeqos-tests ${test_sources})
  target_link_libraries(nvmeqos-tests PRIVATE core GTest::gtest_main)
  target_compile_options(nvmeqos-tests PRIVATE -O0)
  set_source_files_properties(tests/dcb_test.cpp PROPERTIES
    COMPILE_DEFINITIONS NVMEQOS_DOCS="${PROJECT_SOURCE_DIR}/../../Documentation")
endif()
