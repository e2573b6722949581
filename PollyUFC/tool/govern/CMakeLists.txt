target_sources(pollyufc PRIVATE options.c pause.c serve.c status.c)
target_link_libraries(pollyufc PRIVATE pollyufc_governor)
add_dependencies(pollyufc pollyufc-governor)
