target_sources(pollyufc_model PRIVATE cost.c estimate.c family.c libm.c table.c)
