add_library(pollyufc_formats STATIC answer.c sweep.c totals.c trace.c verdict.c)
target_link_libraries(pollyufc_formats PUBLIC pollyufc_table pollyufc_tool_support)
