cmake_minimum_required(VERSION 3.25)
project(keener VERSION 0.1.0 LANGUAGES CXX)

option(KEENER_TESTS "Build the C++ tests" OFF)
option(KEENER_PYTHON "Build the Python module" OFF)
option(KEENER_EXAMPLES "Build the demo and the benchmark's programs" OFF)
option(KEENER_KERNELS_ONLY "Build only what the kernel tests need, as for a cross build" OFF)
option(KEENER_WERROR "Treat warnings as errors" OFF)
set(KEENER_SANITIZE "" CACHE STRING "What to build with, as -fsanitize= takes it")

include(cmake/settings.cmake)
include(cmake/rooms.cmake)

# Each room may include only from those before it.
set(rooms base kernels graph ops formats passes runtime bank devices api tune quantize convert
          bind profile net remote serve nic cli)
if(KEENER_KERNELS_ONLY)
  set(rooms kernels)
endif()
foreach(room IN LISTS rooms)
  add_subdirectory(src/${room})
endforeach()

if(KEENER_TESTS OR KEENER_KERNELS_ONLY)
  enable_testing()
  add_subdirectory(tests)
endif()
if(KEENER_PYTHON)
  add_subdirectory(python)
endif()
if(KEENER_EXAMPLES)
  add_subdirectory(examples/fashion)
  add_subdirectory(bench)
endif()
# A wheel holds only what python/CMakeLists.txt installs.
if(TARGET keener_api AND NOT SKBUILD)
  include(cmake/install.cmake)
endif()
