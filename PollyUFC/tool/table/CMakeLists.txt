add_library(pollyufc_table STATIC number.c read.c write.c)
target_link_libraries(pollyufc_table PUBLIC pollyufc_model PkgConfig::GLIB pollyufc::csv)
target_link_libraries(pollyufc PRIVATE pollyufc_table)
