pollyufc_unit_test(hierarchy SOURCES hierarchy.c LIBRARIES pollyufc_model)
pollyufc_unit_test(summary SOURCES summary.c LIBRARIES pollyufc_model)
