target_sources(pollyufc_model PRIVATE hierarchy.c)
