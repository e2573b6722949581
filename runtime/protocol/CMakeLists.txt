# What programs, commands and the governor share. It goes into users' programs, and needs only libc.
add_library(pollyufc_protocol STATIC
  confinement.c connect.c control.c endpoint.c kind.c spawn.c state_dir.c status.c)
target_link_libraries(pollyufc_protocol PUBLIC pollyufc_support)
