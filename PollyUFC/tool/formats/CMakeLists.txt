add_library(pollyufc_formats STATIC sweep.c trace.c)
target_link_libraries(pollyufc_formats PUBLIC pollyufc_table pollyufc_tool_support)
