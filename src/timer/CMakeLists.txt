add_library(tickheap_timer INTERFACE)
add_library(tickheap::timer ALIAS tickheap_timer)
set_target_properties(tickheap_timer PROPERTIES EXPORT_NAME timer)
target_compile_features(tickheap_timer INTERFACE cxx_std_17)
target_include_directories(tickheap_timer INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

# heaptimer.h with everything that it includes, as one file.
if(PROJECT_IS_TOP_LEVEL)
  file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/tickheap/*.h*
       ${PROJECT_SOURCE_DIR}/include/tickheap/detail/*.hpp)
  set(script ${PROJECT_SOURCE_DIR}/cmake/single_header.cmake)
  set(output ${PROJECT_BINARY_DIR}/single/heaptimer.h)
  add_custom_command(OUTPUT ${output} COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -P ${script}
                     DEPENDS ${headers} ${script})
  add_custom_target(tickheap_single_header ALL DEPENDS ${output})
endif()
