pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET GLOBAL gio-2.0)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)

add_executable(pollyufc main.c)
set_target_properties(pollyufc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${POLLYUFC_BIN_DIR})
target_link_libraries(pollyufc PRIVATE PkgConfig::GLIB PkgConfig::JANSSON m)

pollyufc_add_present(support table compile govern run doctor calibrate report bench)
