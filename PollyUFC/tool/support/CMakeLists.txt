add_library(pollyufc_tool_support STATIC cli.c compiler.c interrupt.c output.c prefix.c
  process.c relay.c statistics.c terminal.c units.c)
target_link_libraries(pollyufc_tool_support PUBLIC pollyufc_model PkgConfig::GLIB PkgConfig::JANSSON m)
target_link_libraries(pollyufc PRIVATE pollyufc_tool_support pollyufc_measure)

# Without the plugin no LLVM is known, and the wrappers say that it is not installed.
set_source_files_properties(compiler.c PROPERTIES COMPILE_DEFINITIONS
  "POLLYUFC_LLVM_MAJOR=\"${POLLYUFC_LLVM_MAJOR}\";POLLYUFC_LLVM_BIN_DIR=\"${LLVM_TOOLS_BINARY_DIR}\"")
