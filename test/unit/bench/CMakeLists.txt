set(bench ${PROJECT_SOURCE_DIR}/PollyUFC/tool/bench)
pollyufc_unit_test(bench_output SOURCES output.c ${bench}/output.c LIBRARIES PkgConfig::GLIB)
pollyufc_unit_test(bench_split SOURCES split.c ${bench}/split.c LIBRARIES pollyufc_measure)
