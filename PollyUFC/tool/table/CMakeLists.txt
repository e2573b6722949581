find_library(POLLYUFC_CSV_LIBRARY csv REQUIRED)

add_library(pollyufc_table STATIC number.c read.c write.c)
target_link_libraries(pollyufc_table PUBLIC pollyufc_model PkgConfig::GLIB ${POLLYUFC_CSV_LIBRARY})
target_link_libraries(pollyufc PRIVATE pollyufc_table)
