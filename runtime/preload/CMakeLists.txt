# It passes registers on by hand. With a sanitizer, it would need that runtime in every program.
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" OR POLLYUFC_SANITIZER)
  return()
endif()

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_library(PollyUFCPreload MODULE binding.c objects.c stubs.c wrapper.c)
target_link_libraries(PollyUFCPreload PRIVATE PollyUFCRuntime pollyufc_model)
target_link_options(PollyUFCPreload PRIVATE
  LINKER:--version-script=${exports},--as-needed,--exclude-libs,ALL,-z,nodelete,-z,now,-z,defs)
set_target_properties(PollyUFCPreload PROPERTIES LINK_DEPENDS ${exports} INSTALL_RPATH $ORIGIN)
