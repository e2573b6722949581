foreach(part ini text)
  pollyufc_unit_test(${part} SOURCES ${part}.c LIBRARIES pollyufc_support)
endforeach()
