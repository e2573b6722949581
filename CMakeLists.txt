cmake_minimum_required(VERSION 3.25)
project(PollyUFC VERSION 0.1.0 LANGUAGES C
  DESCRIPTION "Caps the uncore frequency around the loop nests of a program")

option(POLLYUFC_PLUGIN "Build the compiler plugin, which needs LLVM 22" ON)
set(POLLYUFC_COMMAND AUTO CACHE STRING
  "Build the command: ON, OFF, or AUTO, by which a build without the plugin may do without it")
if(PROJECT_IS_TOP_LEVEL AND POLLYUFC_PLUGIN AND POLLYUFC_COMMAND)
  set(tests_by_default ON)
endif()
option(POLLYUFC_TESTS "Build the tests, which need cmocka, lit and FileCheck" ${tests_by_default})
option(POLLYUFC_WERROR "Treat warnings as errors" OFF)
option(POLLYUFC_ASSERTIONS "Check invariants, and abort where one fails; for tests" OFF)
set(POLLYUFC_SANITIZER "" CACHE STRING "Value of -fsanitize= for the runtime and the command")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
elseif(NOT CMAKE_BUILD_TYPE)
  # The model runs inside users' programs, so it is optimized even where their project is not.
  add_compile_options(-O2)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree has the shape of an installed one, so that its parts find each other in both.
set(POLLYUFC_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(POLLYUFC_LIB_DIR ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${POLLYUFC_LIB_DIR})

add_compile_options(-Wall -Wextra $<$<BOOL:${POLLYUFC_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE POLLYUFC_VERSION="${PROJECT_VERSION}")
if(POLLYUFC_ASSERTIONS)
  add_compile_definitions(POLLYUFC_ASSERTIONS=1)
  install(CODE [[message(WARNING "This build has POLLYUFC_ASSERTIONS on, which is for tests")]])
endif()
if(POLLYUFC_SANITIZER)
  add_compile_options(-fsanitize=${POLLYUFC_SANITIZER} -fno-sanitize-recover=all -g)
  add_link_options(-fsanitize=${POLLYUFC_SANITIZER})
endif()

include(cmake/Embed.cmake)
if(POLLYUFC_PLUGIN)
  enable_language(CXX)
endif()
include(cmake/Dependencies.cmake)

add_subdirectory(runtime)
add_subdirectory(PollyUFC)
include(cmake/Packaging.cmake)
if(POLLYUFC_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
