# Finds an LLVM that can load the plugin, and defines the interface targets pollyufc_isl and
# pollyufc_llvm for it.

set(POLLYUFC_LLVM_MAJOR 22)
set(advice "Install llvm-22-dev and libpolly-22-dev, point -DLLVM_DIR at the lib/cmake/llvm of \
LLVM 22, or build the runtime alone with -DPOLLYUFC_PLUGIN=OFF.")

find_package(LLVM CONFIG QUIET HINTS /usr/lib/llvm-${POLLYUFC_LLVM_MAJOR}/lib/cmake/llvm)
if(NOT LLVM_FOUND)
  message(FATAL_ERROR "PolyUFC needs LLVM ${POLLYUFC_LLVM_MAJOR}, and found none. ${advice}")
endif()
if(NOT LLVM_VERSION_MAJOR EQUAL POLLYUFC_LLVM_MAJOR)
  message(FATAL_ERROR "PolyUFC needs LLVM ${POLLYUFC_LLVM_MAJOR}, but ${LLVM_DIR} is "
    "LLVM ${LLVM_PACKAGE_VERSION}. ${advice}")
endif()
if(NOT LLVM_LINK_LLVM_DYLIB)
  message(FATAL_ERROR "The LLVM in ${LLVM_DIR} is not shared: its tools do not link libLLVM.so "
    "(LLVM_LINK_LLVM_DYLIB is off), so a plugin cannot reach their Polly. ${advice}")
endif()
if(NOT EXISTS ${LLVM_INCLUDE_DIR}/polly/isl/ctx.h)
  message(FATAL_ERROR "The LLVM in ${LLVM_DIR} has no Polly headers. ${advice}")
endif()

# isl is the copy inside libLLVM.so: a second one would not share its objects with Polly.
add_library(pollyufc_isl INTERFACE)
target_include_directories(pollyufc_isl SYSTEM INTERFACE ${LLVM_INCLUDE_DIR}/polly)
target_link_libraries(pollyufc_isl INTERFACE LLVM)

add_library(pollyufc_llvm INTERFACE)
target_include_directories(pollyufc_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(pollyufc_llvm INTERFACE pollyufc_isl)
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(pollyufc_llvm INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>)
endif()
