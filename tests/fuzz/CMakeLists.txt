tickheap_executable(fuzz_timers SOURCES timers.cpp LIBRARIES tickheap::timer)
tickheap_executable(fuzz_http SOURCES http.cpp LIBRARIES tickheap::http tickheap_llhttp)
tickheap_executable(fuzz_parsers SOURCES parsers.cpp ${PROJECT_SOURCE_DIR}/src/program/duration.cpp
                    LIBRARIES tickheap::http tickheap_llhttp)

foreach(fuzzer fuzz_timers fuzz_http fuzz_parsers)
  target_include_directories(${fuzzer} PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
  target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
  add_test(NAME Fuzzers.${fuzzer} COMMAND ${fuzzer} -seed=1 -runs=300)
endforeach()
