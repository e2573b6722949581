target_sources(pollyufc PRIVATE device.c options.c pause.c restore.c serve.c status.c)
target_link_libraries(pollyufc PRIVATE pollyufc_governor)
