# Finds what the chosen parts need, and names all that is missing or too old in one message. Sets
# `has_command`. Nothing is sought for the runtime and the governor, which need only libc.

# Notes that `what` cannot be used, and the packages that have it on Debian and on RHEL.
function(pollyufc_lack what why debian rhel)
  set_property(GLOBAL APPEND_STRING PROPERTY pollyufc_lacks
    "  ${what}: ${why} (Debian: ${debian}; RHEL: ${rhel})\n")
endfunction()

# Moves the notes to `result`.
function(pollyufc_lacks_take result)
  get_property(lacks GLOBAL PROPERTY pollyufc_lacks)
  set_property(GLOBAL PROPERTY pollyufc_lacks "")
  set(${result} "${lacks}" PARENT_SCOPE)
endfunction()

# Sets `result` to whether a program that uses `symbol` builds with a target. A library can be there
# and still be of no use, as the host's are under a sysroot. Only success is remembered.
function(pollyufc_links target headers symbol result)
  if(NOT POLLYUFC_LINKS_${symbol})
    list(TRANSFORM headers REPLACE ".+" "#include <\\0>\n")
    list(JOIN headers "" includes)
    try_compile(links SOURCE_FROM_CONTENT use.c
      "${includes}int main(void) { void *volatile used = ${symbol}; return !used; }\n"
      LINK_LIBRARIES ${target} m NO_CACHE)
    set(POLLYUFC_LINKS_${symbol} ${links} CACHE INTERNAL "")
  endif()
  set(${result} ${POLLYUFC_LINKS_${symbol}} PARENT_SCOPE)
endfunction()

# Defines PkgConfig::`prefix`. CMAKE_PREFIX_PATH and PKG_CONFIG_PATH lead to the module.
function(pollyufc_module_find prefix module least headers symbol debian rhel)
  set(what "${module} ${least} or later")
  if(NOT PKG_CONFIG_FOUND)
    pollyufc_lack("${what}" "cannot be sought without pkg-config" "pkg-config ${debian}"
      "pkgconf ${rhel}")
    return()
  endif()
  pkg_check_modules(${prefix} QUIET IMPORTED_TARGET GLOBAL ${module}>=${least})
  if(${prefix}_FOUND)
    pollyufc_links(PkgConfig::${prefix} "${headers}" ${symbol} links)
    set(why "found in ${${prefix}_PREFIX}, but a program does not build with it")
  else()
    pkg_check_modules(${prefix}_ANY QUIET ${module})
    set(links FALSE)
    set(why "not found")
    if(${prefix}_ANY_FOUND)
      set(why "found only ${${prefix}_ANY_VERSION}")
    endif()
  endif()
  if(NOT links)
    unset(${prefix}_FOUND CACHE)
    unset(${prefix}_ANY_FOUND CACHE)
    pollyufc_lack("${what}" "${why}" ${debian} ${rhel})
  endif()
endfunction()

# Defines pollyufc::`name`, for a library without a pkg-config file. CMAKE_PREFIX_PATH leads to it,
# and so do the compiler's own variables, which environment modules set.
function(pollyufc_library_find name header symbol debian rhel)
  string(TOUPPER POLLYUFC_${name} prefix)
  find_path(${prefix}_INCLUDE_DIR ${header} HINTS ENV CPATH ENV C_INCLUDE_PATH)
  find_library(${prefix}_LIBRARY ${name} HINTS ENV LIBRARY_PATH)
  if(NOT ${prefix}_INCLUDE_DIR OR NOT ${prefix}_LIBRARY)
    pollyufc_lack(lib${name} "not found" ${debian} ${rhel})
    return()
  endif()
  add_library(pollyufc::${name} UNKNOWN IMPORTED GLOBAL)
  set_target_properties(pollyufc::${name} PROPERTIES IMPORTED_LOCATION ${${prefix}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${${prefix}_INCLUDE_DIR})
  pollyufc_links(pollyufc::${name} ${header} ${symbol} links)
  if(NOT links)
    pollyufc_lack(lib${name} "found ${${prefix}_LIBRARY}, but a program does not build with it"
      ${debian} ${rhel})
    unset(${prefix}_INCLUDE_DIR CACHE)
    unset(${prefix}_LIBRARY CACHE)
  endif()
endfunction()

set(problems "")

if(POLLYUFC_PLUGIN)
  include(${CMAKE_CURRENT_LIST_DIR}/RequireLLVM.cmake)
  pollyufc_lacks_take(lacks)
  if(lacks)
    string(APPEND problems "The plugin, which -DPOLLYUFC_PLUGIN=OFF leaves out, needs:\n${lacks}")
  endif()
endif()

set(has_command FALSE)
if(POLLYUFC_COMMAND)
  find_package(PkgConfig QUIET)
  pollyufc_module_find(GLIB glib-2.0 2.70 glib.h g_strv_builder_add_many libglib2.0-dev glib2-devel)
  pollyufc_module_find(JANSSON jansson 2.13 jansson.h json_object_update_recursive libjansson-dev
    jansson-devel)
  pollyufc_module_find(HWLOC hwloc 2.0 hwloc.h hwloc_topology_init libhwloc-dev hwloc-devel)
  pollyufc_module_find(CMINPACK cminpack 1.3 cminpack.h lmdif1 libcminpack-dev cminpack-devel)
  pollyufc_library_find(csv csv.h csv_init libcsv-dev libcsv-devel)
  pollyufc_library_find(pfm perfmon/pfmlib.h pfm_initialize libpfm4-dev libpfm-devel)
  pollyufc_lacks_take(lacks)
  string(TOUPPER "${POLLYUFC_COMMAND}" choice)
  if(NOT lacks)
    set(has_command TRUE)
  elseif(choice STREQUAL "AUTO" AND NOT POLLYUFC_PLUGIN AND NOT POLLYUFC_TESTS)
    message(WARNING "Building the runtime and the governor only. The command needs:\n${lacks}")
  else()
    string(APPEND problems "The command, which -DPOLLYUFC_COMMAND=OFF leaves out, needs:\n${lacks}")
  endif()
endif()

if(POLLYUFC_TESTS AND NOT POLLYUFC_COMMAND)
  string(APPEND problems "The tests, which -DPOLLYUFC_TESTS=OFF leaves out, need the command.\n")
elseif(POLLYUFC_TESTS)
  pollyufc_module_find(CMOCKA cmocka 1.1.5 "stdarg.h;stddef.h;stdint.h;setjmp.h;cmocka.h"
    _cmocka_run_group_tests libcmocka-dev libcmocka-devel)
  # These are needed even where the plugin is not built.
  set(hints HINTS ${LLVM_TOOLS_BINARY_DIR} /usr/lib/llvm-22/bin)
  find_program(POLLYUFC_LIT NAMES lit llvm-lit ${hints})
  find_program(POLLYUFC_FILECHECK FileCheck ${hints})
  if(NOT POLLYUFC_LIT)
    pollyufc_lack(lit "not found" llvm-22-tools python3-lit)
  endif()
  if(NOT POLLYUFC_FILECHECK)
    pollyufc_lack(FileCheck "not found" llvm-22-tools llvm)
  endif()
  pollyufc_lacks_take(lacks)
  if(lacks)
    string(APPEND problems "The tests, which -DPOLLYUFC_TESTS=OFF leaves out, need:\n${lacks}")
  endif()
endif()

if(problems)
  message(FATAL_ERROR "${problems}Install these, or add their prefixes to CMAKE_PREFIX_PATH.")
endif()
