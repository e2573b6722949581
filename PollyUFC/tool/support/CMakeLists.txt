add_library(pollyufc_support STATIC cli.c interrupt.c prefix.c process.c statistics.c units.c)
target_link_libraries(pollyufc_support PUBLIC PkgConfig::GLIB PkgConfig::JANSSON m)
target_link_libraries(pollyufc PRIVATE pollyufc_support pollyufc_measure)
