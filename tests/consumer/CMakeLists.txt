# A user's project. tests/system copies it out of the checkout, and builds it in each way.
cmake_minimum_required(VERSION 4.4)
project(consumer CXX)

if(WAY STREQUAL "find_package")
  find_package(tickheap 0.1 REQUIRED)
elseif(WAY STREQUAL "FetchContent")
  include(FetchContent)
  FetchContent_Declare(tickheap GIT_REPOSITORY ${TICKHEAP_SOURCE} GIT_TAG main)
  FetchContent_MakeAvailable(tickheap)
else()
  add_subdirectory(${TICKHEAP_SOURCE} tickheap)
endif()

if(CMAKE_BUILD_TYPE OR CMAKE_CXX_FLAGS OR TARGET timer_tests OR TARGET tickheap)
  message(FATAL_ERROR "tickheap has changed its parent project")
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE tickheap::${LAYER})
