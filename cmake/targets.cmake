set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF) # there are none, and scanning would stop unity builds

# Our own warnings, for a target that we compile. They never reach a user's targets.
function(tickheap_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wconversion -Wshadow
                                           $<$<BOOL:${TICKHEAP_WERROR}>:-Werror>)
endfunction()

# A compiled layer, as tickheap::<layer>.
function(tickheap_library layer)
  add_library(tickheap_${layer} STATIC ${ARGN})
  add_library(tickheap::${layer} ALIAS tickheap_${layer})
  set_target_properties(tickheap_${layer} PROPERTIES EXPORT_NAME ${layer} POSITION_INDEPENDENT_CODE ON)
  target_compile_features(tickheap_${layer} INTERFACE cxx_std_20) # all that the headers ask of a user
  target_compile_options(tickheap_${layer} PRIVATE -fno-semantic-interposition)
  # In a unit as large as a whole layer, GCC stops inlining even std::string_view's members.
  target_compile_options(tickheap_${layer} PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=200>)
  target_include_directories(tickheap_${layer} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  tickheap_warnings(tickheap_${layer})
endfunction()

# tickheap_executable(name SOURCES ... LIBRARIES ...)
function(tickheap_executable name)
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
  tickheap_warnings(${name})
endfunction()
