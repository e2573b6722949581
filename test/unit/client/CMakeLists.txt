pollyufc_unit_test(settings SOURCES settings.c LIBRARIES pollyufc_client)
pollyufc_unit_test(rows SOURCES rows.c LIBRARIES pollyufc_client)

# The real client and roofline model, with a made-up traffic model, governor and clock.
foreach(name client learning mix)
  pollyufc_unit_test(${name} SOURCES ${name}.c fakes.c LIBRARIES pollyufc_client)
  target_link_options(test_${name} PRIVATE LINKER:--wrap=clock_gettime)
endforeach()
