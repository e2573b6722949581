target_sources(pollyufc PRIVATE compare.c meter.c run.c timeline.c traces.c trial.c view.c)
target_link_libraries(pollyufc PRIVATE pollyufc_settings)
