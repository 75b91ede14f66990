cmake_minimum_required(VERSION 4.4)
project(
  tickheap
  VERSION 0.1.0
  DESCRIPTION "Exact timers for C++ servers, and the server built on them"
  LANGUAGES CXX)

# The layers to build: each includes those before it. A subproject gets only the timers, which need
# no other package, unless it asks for more.
set(tickheap_layers timer loop http program)
if(PROJECT_IS_TOP_LEVEL)
  set(tickheap_default_layer program)
else()
  set(tickheap_default_layer timer)
endif()
set(TICKHEAP_UP_TO ${tickheap_default_layer} CACHE STRING "The last layer to build: timer, loop, http or program")
set_property(CACHE TICKHEAP_UP_TO PROPERTY STRINGS ${tickheap_layers})
option(TICKHEAP_INSTALL "Generate install rules" ${PROJECT_IS_TOP_LEVEL})
option(TICKHEAP_WERROR "Treat warnings as errors" OFF)
option(TICKHEAP_TESTS "Build the tests and examples" OFF)
option(TICKHEAP_FUZZ "Build the fuzzers, with the tests; needs Clang" OFF)
option(TICKHEAP_BENCH "Build the benchmarks" OFF)

list(FIND tickheap_layers ${TICKHEAP_UP_TO} tickheap_depth)
if(tickheap_depth EQUAL -1)
  message(FATAL_ERROR "TICKHEAP_UP_TO is '${TICKHEAP_UP_TO}'; use timer, loop, http or program")
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

if(tickheap_depth GREATER 0)
  set(tickheap_oldest_GNU 16)
  set(tickheap_oldest_Clang 22)
  if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS "${tickheap_oldest_${CMAKE_CXX_COMPILER_ID}}")
    message(FATAL_ERROR "All but the timers need GCC 16 or Clang 22; ${CMAKE_CXX_COMPILER} is "
                        "${CMAKE_CXX_COMPILER_VERSION}")
  endif()
endif()
if(tickheap_depth GREATER 1)
  enable_language(C) # for llhttp
endif()

include(cmake/targets.cmake)
math(EXPR tickheap_count "${tickheap_depth} + 1")
list(SUBLIST tickheap_layers 0 ${tickheap_count} tickheap_layers)
foreach(layer IN LISTS tickheap_layers)
  add_subdirectory(src/${layer})
endforeach()

if(TICKHEAP_INSTALL)
  add_subdirectory(packaging)
endif()
if(TICKHEAP_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()
if(TICKHEAP_BENCH)
  add_subdirectory(bench)
endif()
