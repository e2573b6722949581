add_library(pollyufc_calibration STATIC calibration.c capacities.c curves.c fit.c host_backend.c
  kernels.c shapes.c simulated_backend.c survey.c topology.c)
target_link_libraries(pollyufc_calibration PUBLIC pollyufc_formats pollyufc_measure
  PRIVATE PkgConfig::HWLOC PkgConfig::CMINPACK)
# The microbenchmarks must measure the machine in every type of build.
set_source_files_properties(kernels.c PROPERTIES
  COMPILE_OPTIONS "-O2;-ffp-contract=fast;-fno-sanitize=all")

target_sources(pollyufc PRIVATE calibrate.c findings.c host.c)
target_link_libraries(pollyufc PRIVATE pollyufc_calibration)
