# find_package(PollyUFC) defines:
#
#   PollyUFC::PollyUFC       the plugin's compile flag and the shared runtime
#   PollyUFC::Plugin         the flag alone
#   PollyUFC::Runtime        the shared runtime and its header
#   PollyUFC::RuntimeStatic  the same as an archive
#
# With `COMPONENTS Runtime` it defines only the last two, for any compiler.

include("${CMAKE_CURRENT_LIST_DIR}/PollyUFCRuntimeTargets.cmake")
set(PollyUFC_Runtime_FOUND TRUE)

set(_pollyufc_problem "")
if(NOT PollyUFC_FIND_COMPONENTS OR "Plugin" IN_LIST PollyUFC_FIND_COMPONENTS)
  set(_pollyufc_problem "PolyUFC is installed here without its plugin.")
  if(EXISTS "${CMAKE_CURRENT_LIST_DIR}/PollyUFCPlugin.cmake")
    include("${CMAKE_CURRENT_LIST_DIR}/PollyUFCPlugin.cmake")
    pollyufc_compilers_check(_pollyufc_problem)
  endif()
  if(NOT _pollyufc_problem)
    get_filename_component(_pollyufc_plugin "${CMAKE_CURRENT_LIST_DIR}/../../libPollyUFC.so" ABSOLUTE)
    pollyufc_targets_define("${_pollyufc_plugin}")
    set(PollyUFC_Plugin_FOUND TRUE)
  elseif(NOT PollyUFC_FIND_COMPONENTS OR PollyUFC_FIND_REQUIRED_Plugin)
    set(PollyUFC_FOUND FALSE)
    set(PollyUFC_NOT_FOUND_MESSAGE
      "${_pollyufc_problem} For the runtime alone, ask for COMPONENTS Runtime.")
  endif()
endif()

foreach(_pollyufc_component IN LISTS PollyUFC_FIND_COMPONENTS)
  if(PollyUFC_FIND_REQUIRED_${_pollyufc_component} AND
     NOT _pollyufc_component MATCHES "^(Plugin|Runtime)$")
    set(PollyUFC_FOUND FALSE)
    set(PollyUFC_NOT_FOUND_MESSAGE
      "PolyUFC has no component ${_pollyufc_component}: choose Plugin or Runtime.")
  endif()
endforeach()
unset(_pollyufc_component)
unset(_pollyufc_plugin)
unset(_pollyufc_problem)
