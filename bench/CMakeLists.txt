find_package(CLI11 REQUIRED)

# The peers are linked statically, which spares them the indirection of a shared library. libev comes
# after libevent, because it also carries an imitation of libevent's interface.
find_library(LIBEVENT libevent_core.a REQUIRED)
find_library(LIBEV libev.a REQUIRED)
find_library(LIBUV NAMES libuv_a.a libuv.a REQUIRED)

tickheap_executable(
  timer_bench
  SOURCES timers/classics.cpp timers/clock.cpp timers/faces.cpp timers/main.cpp memory.cpp
          timers/ours.cpp timers/peer_libev.cpp timers/peers.cpp
  LIBRARIES tickheap::loop CLI11::CLI11 ${LIBEVENT} ${LIBEV} ${LIBUV} ${CMAKE_DL_LIBS})
set_target_properties(timer_bench PROPERTIES UNITY_BUILD OFF)
target_include_directories(timer_bench PRIVATE . ${PROJECT_SOURCE_DIR}/tests)

find_package(PkgConfig REQUIRED)
pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)
tickheap_executable(http_floor SOURCES http/floor.cpp LIBRARIES tickheap::loop)
tickheap_executable(http_probe SOURCES http/probe.cpp LIBRARIES tickheap::loop CLI11::CLI11)
tickheap_executable(http_routes SOURCES http/routes.cpp memory.cpp LIBRARIES tickheap::http PkgConfig::HTTPLIB)
target_include_directories(http_routes PRIVATE .)
target_include_directories(http_probe PRIVATE . ${PROJECT_SOURCE_DIR}/src)
