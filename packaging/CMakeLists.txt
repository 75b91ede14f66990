include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(libraries ${tickheap_layers})
list(REMOVE_ITEM libraries program)
set(cmake_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tickheap)
set(pc_dir ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The .pc files find the prefix from where they are, so an installed tree can be moved.
file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH pc_to_headers ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set(pc_requires_loop "tickheap-timer, libssl, libcrypto")
set(pc_requires_http "tickheap-loop")
set(pc_libs_loop "-L\${libdir} -ltickheap_loop -pthread")
set(pc_libs_http "-L\${libdir} -ltickheap_http")
if(TICKHEAP_LLHTTP_LIBRARY)
  string(APPEND pc_libs_http " -lllhttp")
endif()

# Each layer is exported apart, so that a user of the timers is never asked for OpenSSL.
foreach(layer IN LISTS libraries)
  install(TARGETS tickheap_${layer} EXPORT tickheap-${layer} COMPONENT development
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT tickheap-${layer} NAMESPACE tickheap:: DESTINATION ${cmake_dir} COMPONENT development)
  set(pc_requires ${pc_requires_${layer}})
  set(pc_libs ${pc_libs_${layer}})
  configure_file(tickheap.pc.in tickheap-${layer}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tickheap-${layer}.pc DESTINATION ${pc_dir} COMPONENT development)
endforeach()
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tickheap-timer.pc RENAME tickheap.pc DESTINATION ${pc_dir}
        COMPONENT development)

write_basic_package_version_file(tickheap-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES tickheap-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/tickheap-config-version.cmake
        DESTINATION ${cmake_dir} COMPONENT development)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/tickheap TYPE INCLUDE COMPONENT development)

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()
install(FILES ${PROJECT_BINARY_DIR}/single/heaptimer.h DESTINATION ${CMAKE_INSTALL_DATADIR}/tickheap
        COMPONENT development)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE RENAME copyright
        DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/libtickheap-dev COMPONENT development)

if(NOT TARGET tickheap)
  return()
endif()
install(TARGETS tickheap COMPONENT program)
install(FILES tickheap.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT program)
install(FILES tickheap.service DESTINATION lib/systemd/system COMPONENT program)
install(FILES haproxy.cfg TYPE DOC COMPONENT program)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE RENAME copyright TYPE DOC COMPONENT program)

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The tickheap authors")
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME tickheap)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SECTION httpd)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PROGRAM_DESCRIPTION "The tickheap program: a static HTTP server whose timeouts are right.")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME libtickheap-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS "libssl-dev (>= 3)")
if(TICKHEAP_LLHTTP_LIBRARY)
  string(APPEND CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS ", libllhttp-dev")
endif()
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION "Headers and static libraries for the timers, the loop and the server.")
include(CPack)
