pollyufc_unit_test(energy SOURCES energy.c LIBRARIES pollyufc_measure PkgConfig::GLIB)
pollyufc_unit_test(support SOURCES support.c LIBRARIES pollyufc_tool_support)

# The kernel is replaced, and libpfm4 is told which CPU to assume.
pollyufc_unit_test(counters SOURCES counters.c LIBRARIES pollyufc_measure PkgConfig::GLIB)
target_link_options(test_counters PRIVATE
  LINKER:--wrap=syscall,--wrap=pfm_get_pmu_info,--wrap=pfm_get_os_event_encoding
  LINKER:--wrap=pollyufc_host_get)
