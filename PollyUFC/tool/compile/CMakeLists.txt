target_sources(pollyufc PRIVATE cache.c command.c compile.c line.c linker.c name.c platform.c response.c)

file(MAKE_DIRECTORY ${POLLYUFC_BIN_DIR} ${PROJECT_BINARY_DIR}/include)
foreach(wrapper clang clang++ flang cc c++ fc clang-scan-deps)
  file(CREATE_LINK pollyufc ${POLLYUFC_BIN_DIR}/pollyufc-${wrapper} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/runtime/include/pollyufc.h
  ${PROJECT_BINARY_DIR}/include/pollyufc.h SYMBOLIC)

# CMake takes "pollyufc-" for a toolchain's prefix, and seeks the tools of LTO under that name alone.
if(POLLYUFC_PLUGIN)
  foreach(tool llvm-ar llvm-ranlib)
    file(CREATE_LINK ${LLVM_TOOLS_BINARY_DIR}/${tool} ${POLLYUFC_BIN_DIR}/pollyufc-${tool} SYMBOLIC)
  endforeach()
endif()
