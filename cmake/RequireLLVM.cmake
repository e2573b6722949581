# Finds an LLVM that can load the plugin, and defines the interface targets pollyufc_isl and
# pollyufc_llvm for it, or notes its lack.

set(POLLYUFC_LLVM_MAJOR 22)

function(pollyufc_llvm_lack why)
  pollyufc_lack("LLVM ${POLLYUFC_LLVM_MAJOR} with Polly" "${why}"
    "llvm-${POLLYUFC_LLVM_MAJOR}-dev libpolly-${POLLYUFC_LLVM_MAJOR}-dev" "llvm-devel polly-devel")
endfunction()

# CMake tries CMAKE_PREFIX_PATH and each prefix on PATH, and passes over other releases. The paths
# are where Debian, Fedora and Gentoo keep several side by side.
set(named "${LLVM_DIR}")
find_package(LLVM ${POLLYUFC_LLVM_MAJOR}.1 CONFIG QUIET PATHS /usr/lib/llvm-${POLLYUFC_LLVM_MAJOR}
  /usr/lib64/llvm${POLLYUFC_LLVM_MAJOR} /usr/lib/llvm/${POLLYUFC_LLVM_MAJOR})
if(named AND NOT named STREQUAL LLVM_DIR)
  set(LLVM_DIR "${named}" CACHE PATH "The lib/cmake/llvm of LLVM" FORCE)
  set(found "has no LLVMConfig.cmake")
  if(EXISTS "${named}/LLVMConfig.cmake")
    list(GET LLVM_CONSIDERED_VERSIONS 0 version)
    set(found "is of LLVM ${version}")
  endif()
  pollyufc_llvm_lack("LLVM_DIR, ${named}, ${found}")
  return()
elseif(NOT LLVM_FOUND AND LLVM_CONSIDERED_VERSIONS)
  list(REMOVE_DUPLICATES LLVM_CONSIDERED_VERSIONS)
  list(JOIN LLVM_CONSIDERED_VERSIONS ", " versions)
  pollyufc_llvm_lack("found only ${versions}")
  return()
elseif(NOT LLVM_FOUND)
  pollyufc_llvm_lack("not found; LLVM_DIR may name its lib/cmake/llvm")
  return()
elseif(NOT LLVM_LINK_LLVM_DYLIB)
  pollyufc_llvm_lack("the tools of ${LLVM_DIR} do not link libLLVM.so (LLVM_LINK_LLVM_DYLIB is \
off), so a plugin cannot reach their Polly")
  return()
elseif(NOT EXISTS ${LLVM_INCLUDE_DIR}/polly/isl/ctx.h)
  pollyufc_llvm_lack("${LLVM_INCLUDE_DIR} has no Polly headers")
  return()
endif()

# isl is the copy inside libLLVM.so: a second one would not share its objects with Polly.
add_library(pollyufc_isl INTERFACE IMPORTED GLOBAL)
target_include_directories(pollyufc_isl SYSTEM INTERFACE ${LLVM_INCLUDE_DIR}/polly)
target_link_libraries(pollyufc_isl INTERFACE LLVM)
pollyufc_links(pollyufc_isl isl/ctx.h isl_ctx_alloc links)
if(NOT links)
  pollyufc_llvm_lack("a program does not link with Polly in the libLLVM.so of ${LLVM_DIR}; it \
takes LLVM_POLLY_LINK_INTO_TOOLS")
endif()

add_library(pollyufc_llvm INTERFACE)
target_include_directories(pollyufc_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(pollyufc_llvm INTERFACE pollyufc_isl)
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(pollyufc_llvm INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>)
endif()
