find_package(CLI11 REQUIRED)
find_package(spdlog REQUIRED)

file(READ status.html status_page)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS status.html)
configure_file(status_page.hpp.in status_page.hpp @ONLY)

tickheap_executable(
  tickheap
  SOURCES access_log.cpp admin.cpp duration.cpp log_stream.cpp main.cpp metrics.cpp serve.cpp settings.cpp
  LIBRARIES tickheap::http CLI11::CLI11 spdlog::spdlog_header_only)
target_include_directories(tickheap PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(tickheap SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(tickheap PRIVATE TICKHEAP_VERSION="${PROJECT_VERSION}")
target_compile_definitions(tickheap PRIVATE FMT_HEADER_ONLY)
target_compile_options(tickheap PRIVATE -Wno-overlength-strings)
# The machine that runs it may have an older C++ library than the compiler's. So the program carries
# its own, and loads no library that would bring in a second.
target_link_options(tickheap PRIVATE LINKER:--as-needed
                    "$<$<NOT:$<CONFIG:Debug>>:-static-libstdc++;-static-libgcc>")
set_target_properties(tickheap PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
