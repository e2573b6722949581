target_sources(pollyufc_model PRIVATE arguments.c estimate.c formula.c routine.c)
