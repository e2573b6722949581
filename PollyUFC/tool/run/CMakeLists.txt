target_sources(pollyufc PRIVATE compare.c kernel.c result.c run.c timeline.c view.c)
target_link_libraries(pollyufc PRIVATE pollyufc_settings)
