# What `cmake --install` puts where, and what a project that holds this one as a subproject sees.
#
# The parts find each other by relative paths, so the folders are fixed and the tree can be moved.
# The component `runtime` is for every node; `compiler` is for those that compile.

set(templates ${CMAKE_CURRENT_LIST_DIR}/package)
set(generated ${PROJECT_BINARY_DIR}/package)
include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME runtime)
install(TARGETS pollyufc-governor DESTINATION bin)
if(has_command)
  install(TARGETS pollyufc DESTINATION bin)
endif()
install(FILES runtime/include/pollyufc.h DESTINATION include)
install(FILES docs/pollyufc.1 DESTINATION share/man/man1)
install(FILES runtime/governor/governor.ini DESTINATION share/pollyufc)
install(DIRECTORY runtime/machines DESTINATION share/pollyufc FILES_MATCHING PATTERN *.ini)
install(DIRECTORY docs/ DESTINATION share/doc/pollyufc PATTERN *.1 EXCLUDE)
install(FILES LICENSE DESTINATION share/doc/pollyufc-runtime RENAME copyright)

# Chart.js is built in, so its notice goes along.
install(FILES /usr/share/doc/libjs-chart.js/copyright DESTINATION share/doc/pollyufc-runtime
  RENAME copyright.libjs-chart.js OPTIONAL)

# systemd wants an absolute path, and the prefix is known only when installing.
install(CODE "set(unit_template [[${PROJECT_SOURCE_DIR}/runtime/governor/pollyufc.service.in]])")
install(SCRIPT ${templates}/InstallUnit.cmake)

set_target_properties(PollyUFCRuntime PROPERTIES EXPORT_NAME Runtime)
set_target_properties(PollyUFCRuntimeStatic PROPERTIES EXPORT_NAME RuntimeStatic)
install(TARGETS PollyUFCRuntime PollyUFCRuntimeStatic EXPORT PollyUFCRuntimeTargets
  DESTINATION lib INCLUDES DESTINATION include)
if(TARGET PollyUFCPreload)
  install(TARGETS PollyUFCPreload DESTINATION lib)
endif()
install(EXPORT PollyUFCRuntimeTargets NAMESPACE PollyUFC:: DESTINATION lib/cmake/PollyUFC)
write_basic_package_version_file(${generated}/PollyUFCConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)
install(FILES ${templates}/PollyUFCConfig.cmake ${generated}/PollyUFCConfigVersion.cmake
  DESTINATION lib/cmake/PollyUFC)
configure_file(${templates}/pollyufc-runtime.pc.in ${generated}/pollyufc-runtime.pc @ONLY)
install(FILES ${generated}/pollyufc-runtime.pc DESTINATION lib/pkgconfig)

if(POLLYUFC_PLUGIN)
  set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME compiler)
  install(TARGETS PollyUFC DESTINATION lib)
  if(has_command)
    foreach(link clang clang++ flang cc c++ fc clang-scan-deps llvm-ar llvm-ranlib)
      install(FILES ${POLLYUFC_BIN_DIR}/pollyufc-${link} DESTINATION bin)
    endforeach()
  endif()
  install(DIRECTORY polybench DESTINATION share/pollyufc USE_SOURCE_PERMISSIONS
    PATTERN CMakeLists.txt EXCLUDE)
  install(FILES LICENSE DESTINATION share/doc/pollyufc RENAME copyright)
  configure_file(${templates}/PollyUFCPlugin.cmake.in ${generated}/PollyUFCPlugin.cmake @ONLY)
  install(FILES ${generated}/PollyUFCPlugin.cmake DESTINATION lib/cmake/PollyUFC)
  configure_file(${templates}/pollyufc.pc.in ${generated}/pollyufc.pc @ONLY)
  install(FILES ${generated}/pollyufc.pc DESTINATION lib/pkgconfig)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(${CMAKE_CURRENT_LIST_DIR}/Debian.cmake)
else()
  include(${CMAKE_CURRENT_LIST_DIR}/Subproject.cmake)
endif()
