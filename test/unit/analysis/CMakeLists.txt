pollyufc_unit_test(analysis_counts SOURCES counts.c example.c LIBRARIES pollyufc_analysis)
pollyufc_unit_test(analysis_misses SOURCES misses.c example.c LIBRARIES pollyufc_analysis)
pollyufc_unit_test(analysis_irregular SOURCES irregular.c example.c simulator.c
  LIBRARIES pollyufc_analysis)
pollyufc_unit_test(analysis_random SOURCES random.c example.c simulator.c
  LIBRARIES pollyufc_analysis)
