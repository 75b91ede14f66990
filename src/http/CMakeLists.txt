tickheap_library(
  http
  context.cpp
  exchange.cpp
  file_cache.cpp
  file_root.cpp
  http_date.cpp
  listing.cpp
  media_types.cpp
  message.cpp
  negotiation.cpp
  reply.cpp
  request.cpp
  request_head.cpp
  request_parser.cpp
  response.cpp
  router.cpp
  server.cpp
  session.cpp
  session_replies.cpp
  static_files.cpp
  stream.cpp
  syntax.cpp
  worker_pool.cpp)
target_link_libraries(tickheap_http PUBLIC tickheap::loop)

# Debian 13 has llhttp as a library. Debian 12 has only its C sources, which are compiled in.
find_library(TICKHEAP_LLHTTP_LIBRARY llhttp)
find_path(TICKHEAP_LLHTTP_INCLUDE llhttp.h PATHS /usr/share/include/llhttp)
find_path(TICKHEAP_LLHTTP_SOURCES llhttp.c PATHS /usr/share/llhttp)
if(NOT TICKHEAP_LLHTTP_INCLUDE OR NOT (TICKHEAP_LLHTTP_LIBRARY OR TICKHEAP_LLHTTP_SOURCES))
  message(FATAL_ERROR "llhttp was not found: install libllhttp-dev, or on Debian 12 node-llhttp")
endif()

# What code that includes llhttp.h needs.
add_library(tickheap_llhttp INTERFACE)
target_include_directories(tickheap_llhttp SYSTEM INTERFACE ${TICKHEAP_LLHTTP_INCLUDE})
target_link_libraries(tickheap_http PRIVATE $<BUILD_INTERFACE:tickheap_llhttp>)

if(TICKHEAP_LLHTTP_LIBRARY)
  target_link_libraries(tickheap_http PRIVATE ${TICKHEAP_LLHTTP_LIBRARY})
else()
  target_compile_definitions(tickheap_llhttp INTERFACE LLHTTP_STRICT_MODE=1)
  add_library(tickheap_llhttp_objects OBJECT ${TICKHEAP_LLHTTP_SOURCES}/llhttp.c
              ${TICKHEAP_LLHTTP_SOURCES}/api.c ${TICKHEAP_LLHTTP_SOURCES}/http.c)
  set_target_properties(tickheap_llhttp_objects PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF)
  target_link_libraries(tickheap_llhttp_objects PRIVATE tickheap_llhttp)
  target_sources(tickheap_http PRIVATE $<TARGET_OBJECTS:tickheap_llhttp_objects>)
endif()
