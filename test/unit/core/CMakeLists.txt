pollyufc_unit_test(core SOURCES core.c LIBRARIES pollyufc_model)
