pollyufc_unit_test(library SOURCES library.c LIBRARIES pollyufc_model)
