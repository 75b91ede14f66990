find_package(CLI11 REQUIRED)

# The peers are linked statically, which spares them the indirection of a shared library. libev comes
# after libevent, because it also carries an imitation of libevent's interface.
find_library(LIBEVENT libevent_core.a REQUIRED)
find_library(LIBEV libev.a REQUIRED)
find_library(LIBUV NAMES libuv_a.a libuv.a REQUIRED)

tickheap_executable(
  timer_bench
  SOURCES timers/classics.cpp timers/clock.cpp timers/faces.cpp timers/main.cpp timers/memory.cpp
          timers/ours.cpp timers/peer_libev.cpp timers/peers.cpp
  LIBRARIES tickheap::loop CLI11::CLI11 ${LIBEVENT} ${LIBEV} ${LIBUV} ${CMAKE_DL_LIBS})
target_include_directories(timer_bench PRIVATE . ${PROJECT_SOURCE_DIR}/tests)
