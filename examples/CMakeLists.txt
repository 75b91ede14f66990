# tests/program/test_examples.py runs them all.
find_library(LIBUV_SHARED uv REQUIRED)

tickheap_executable(cooldowns SOURCES cooldowns.cpp LIBRARIES tickheap::timer)
tickheap_executable(echo_heaptimer SOURCES echo_heaptimer.cpp LIBRARIES tickheap::timer)
tickheap_executable(inside_libuv SOURCES inside_libuv.cpp LIBRARIES tickheap::timer ${LIBUV_SHARED})
set_target_properties(cooldowns echo_heaptimer inside_libuv PROPERTIES CXX_STANDARD 17)
tickheap_executable(heartbeat SOURCES heartbeat.cpp LIBRARIES tickheap::loop)
tickheap_executable(retry SOURCES retry.cpp LIBRARIES tickheap::loop)
tickheap_executable(event_stream SOURCES event_stream.cpp LIBRARIES tickheap::http)
tickheap_executable(json_api SOURCES json_api.cpp LIBRARIES tickheap::http)
