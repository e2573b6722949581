find_library(POLLYUFC_PFM_LIBRARY pfm REQUIRED)

add_library(pollyufc_measure STATIC counters.c energy.c frequency.c recipes.c)
target_link_libraries(pollyufc_measure PUBLIC pollyufc_model ${POLLYUFC_PFM_LIBRARY} m)
