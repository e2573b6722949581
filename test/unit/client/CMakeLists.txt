set(client ${PROJECT_SOURCE_DIR}/runtime/client)
pollyufc_unit_test(guard SOURCES guard.c ${client}/guard.c)
pollyufc_unit_test(settings SOURCES settings.c LIBRARIES pollyufc_client)

# The real client and roofline model, with a made-up traffic model, governor and clock.
pollyufc_unit_test(client SOURCES client.c fakes.c LIBRARIES pollyufc_client)
target_link_options(test_client PRIVATE LINKER:--wrap=clock_gettime,--wrap=getrusage)
