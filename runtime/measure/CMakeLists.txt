add_library(pollyufc_measure STATIC energy.c frequency.c)
target_link_libraries(pollyufc_measure PUBLIC pollyufc_model m)

# Only the command reads counters, so the governor builds without libpfm.
if(has_command)
  target_sources(pollyufc_measure PRIVATE counters.c recipes.c)
  target_link_libraries(pollyufc_measure PUBLIC pollyufc::pfm)
endif()
