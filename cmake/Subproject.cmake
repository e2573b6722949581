# The targets of the installed package, for a project that has this one through FetchContent or
# add_subdirectory.

add_library(PollyUFC::Runtime ALIAS PollyUFCRuntime)
add_library(PollyUFC::RuntimeStatic ALIAS PollyUFCRuntimeStatic)
# A program starts the governor that it finds beside the runtime.
add_dependencies(PollyUFCRuntime pollyufc-governor)
if(NOT POLLYUFC_PLUGIN)
  return()
endif()

include(${generated}/PollyUFCPlugin.cmake)
pollyufc_compilers_check(problem)
if(problem)
  message(FATAL_ERROR "${problem} For the runtime alone, set POLLYUFC_PLUGIN to OFF.")
endif()
pollyufc_targets_define($<TARGET_FILE:PollyUFC>)

# Ninja starts to compile before the libraries that a target depends on are linked, but it waits
# for a custom target.
add_custom_target(pollyufc_tools)
add_dependencies(pollyufc_tools PollyUFC pollyufc-governor)
add_dependencies(PollyUFC::Plugin pollyufc_tools)
