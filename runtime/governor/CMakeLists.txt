add_library(pollyufc_governor STATIC
  actuator.c advice.c arbiter.c census.c client.c config.c cover.c demand.c diagnosis.c forecast.c
  governor.c inspect.c job.c journal.c log.c pause.c procfs.c receive.c repair.c report.c restore.c
  server.c session.c watchdog.c backend/backend.c backend/topology.c)
file(STRINGS ../protocol/backends.def drivers REGEX "^POLLYUFC_BACKEND")
list(TRANSFORM drivers REPLACE "^[^,]*, *([a-z0-9_]+).*" "backend/\\1.c")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ../protocol/backends.def)
target_sources(pollyufc_governor PRIVATE ${drivers})
target_link_libraries(pollyufc_governor PUBLIC pollyufc_protocol pollyufc_measure pollyufc_model)

# Root runs this one, so it loads only libc and libm.
add_executable(pollyufc-governor main.c)
set_target_properties(pollyufc-governor PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${POLLYUFC_BIN_DIR})
target_link_libraries(pollyufc-governor PRIVATE pollyufc_governor)
target_link_options(pollyufc-governor PRIVATE LINKER:--as-needed)
