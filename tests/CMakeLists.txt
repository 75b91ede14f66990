find_package(GTest REQUIRED)
find_package(Threads REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
include(GoogleTest)

function(tickheap_test name)
  tickheap_executable(${name} ${ARGN} GTest::gtest_main)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)
endfunction()

add_library(test_allocation OBJECT support/allocation.cpp)
target_include_directories(test_allocation PUBLIC .)
tickheap_warnings(test_allocation)

tickheap_test(
  timer_tests
  SOURCES timer/faces_test.cpp timer/memory_test.cpp timer/min_heap_test.cpp timer/model_test.cpp
          timer/queue_test.cpp timer/threads_test.cpp
  LIBRARIES tickheap::timer test_allocation)

tickheap_test(heaptimer_tests SOURCES timer/heaptimer_test.cpp timer/heaptimer_other_unit.cpp LIBRARIES)
target_include_directories(heaptimer_tests PRIVATE ${PROJECT_BINARY_DIR}/single)
add_dependencies(heaptimer_tests tickheap_single_header)

tickheap_executable(bare_build SOURCES timer/bare_build.cpp LIBRARIES tickheap::timer Threads::Threads)
target_compile_options(bare_build PRIVATE -fno-exceptions -fno-rtti)
add_test(NAME TimerLayer.RunsWithNoExceptionsOrRtti COMMAND bare_build)

set_target_properties(timer_tests heaptimer_tests bare_build PROPERTIES CXX_STANDARD 17)
set_target_properties(heaptimer_tests PROPERTIES UNITY_BUILD OFF)

tickheap_test(
  server_tests
  SOURCES http/deadline_test.cpp http/files_test.cpp http/handler_test.cpp http/limits_test.cpp
          http/parser_test.cpp http/server_test.cpp loop/event_loop_test.cpp loop/lane_test.cpp
          loop/tcp_test.cpp support/client.cpp support/flaky_system_calls.cpp
  LIBRARIES tickheap::http tickheap_llhttp test_allocation)
target_include_directories(server_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_options(server_tests PRIVATE LINKER:--wrap=accept4,--wrap=recv,--wrap=send,--wrap=sendfile)
set_target_properties(server_tests PROPERTIES UNITY_BUILD_BATCH_SIZE 5)

# The program and the examples are run as a user would run them.
foreach(name examples flags logs serving tls)
  add_test(NAME Program.${name} COMMAND Python3::Interpreter -B -m unittest --verbose test_${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/program)
  set_tests_properties(Program.${name} PROPERTIES ENVIRONMENT TICKHEAP=$<TARGET_FILE:tickheap> TIMEOUT 300)
endforeach()

if(TICKHEAP_FUZZ)
  add_subdirectory(fuzz)
endif()
