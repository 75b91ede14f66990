find_package(OpenSSL 3 REQUIRED)
find_package(Threads REQUIRED)

tickheap_library(
  loop
  acceptor.cpp
  endpoint.cpp
  event_loop.cpp
  lane.cpp
  mailbox.cpp
  output_queue.cpp
  socket.cpp
  tcp_connection.cpp
  tcp_connection_deadlines.cpp
  tcp_server.cpp
  tcp_shard.cpp
  tls_context.cpp
  tls_session.cpp
  watch.cpp)
target_link_libraries(tickheap_loop PUBLIC tickheap::timer Threads::Threads PRIVATE OpenSSL::SSL)
