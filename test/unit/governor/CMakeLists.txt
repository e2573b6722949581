# The client that the lit tests in test/governor direct.
add_executable(governor_puppet ${PROJECT_SOURCE_DIR}/test/governor/Inputs/puppet.c)
target_link_libraries(governor_puppet PRIVATE pollyufc_link)

foreach(part backend config cover demand actuator)
  pollyufc_unit_test(governor_${part} SOURCES ${part}.c LIBRARIES pollyufc_governor PkgConfig::GLIB)
endforeach()
target_link_options(test_governor_backend PRIVATE LINKER:--wrap=ioctl)
