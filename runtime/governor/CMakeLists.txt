add_subdirectory(link)

add_library(pollyufc_governor STATIC
  arbiter.c config.c control.c cpus.c demand.c governor.c journal.c keeper.c log.c member.c
  message.c process.c report.c server.c session.c status.c text.c
  backend/backend.c backend/hsmp.c backend/msr.c backend/simulate.c backend/sysfs.c
  backend/topology.c)
target_link_libraries(pollyufc_governor PUBLIC pollyufc_link pollyufc_measure pollyufc_model)
