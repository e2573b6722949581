target_sources(pollyufc_model PRIVATE cost.c family.c table.c)
