# Each part adds its sources to this one library.
add_library(pollyufc_model STATIC)
set_target_properties(pollyufc_model PROPERTIES LINKER_LANGUAGE C)
target_link_libraries(pollyufc_model PUBLIC m)
target_sources(pollyufc_model PRIVATE error.h)
pollyufc_add_present(traffic core profile roofline)
