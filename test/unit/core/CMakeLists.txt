pollyufc_unit_test(core SOURCES core.c LIBRARIES pollyufc_model)
pollyufc_unit_test(core_estimate SOURCES estimate.c LIBRARIES pollyufc_model)
