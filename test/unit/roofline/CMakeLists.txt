foreach(part lookup profile roofline spans)
  pollyufc_unit_test(${part} SOURCES ${part}_test.c LIBRARIES pollyufc_model)
endforeach()
pollyufc_unit_test(fit_host SOURCES fit_test.c LIBRARIES pollyufc_model PkgConfig::GLIB)
