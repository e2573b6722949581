add_library(pollyufc_analysis STATIC matrix.c encoder.c reuse.c summarize.c walk.c)
target_link_libraries(pollyufc_analysis PUBLIC pollyufc_isl pollyufc_model)
