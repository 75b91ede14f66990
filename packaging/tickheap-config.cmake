# find_package(tickheap [COMPONENTS timer loop http])
#
# tickheap::timer is always defined. The other two are defined if OpenSSL 3 is found.

include(${CMAKE_CURRENT_LIST_DIR}/tickheap-timer.cmake)

if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/tickheap-loop.cmake AND NOT tickheap_FIND_COMPONENTS STREQUAL "timer")
  find_package(Threads QUIET)
  find_package(OpenSSL 3 QUIET)
  if(Threads_FOUND AND OpenSSL_FOUND)
    include(${CMAKE_CURRENT_LIST_DIR}/tickheap-loop.cmake)
    include(${CMAKE_CURRENT_LIST_DIR}/tickheap-http.cmake OPTIONAL)
  endif()
endif()

foreach(tickheap_component IN LISTS tickheap_FIND_COMPONENTS)
  if(TARGET tickheap::${tickheap_component})
    set(tickheap_${tickheap_component}_FOUND TRUE)
  elseif(tickheap_FIND_REQUIRED_${tickheap_component})
    set(tickheap_FOUND FALSE)
    set(tickheap_NOT_FOUND_MESSAGE
        "tickheap::${tickheap_component} is not installed here, or OpenSSL 3 (libssl-dev) was not found")
  endif()
endforeach()
