foreach(part calibration fit table)
  pollyufc_unit_test(${part} SOURCES ${part}_test.c LIBRARIES pollyufc_calibration)
endforeach()
