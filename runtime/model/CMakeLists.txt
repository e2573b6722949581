# Each part adds its sources to this one library.
add_library(pollyufc_model STATIC)
target_link_libraries(pollyufc_model PUBLIC pollyufc_support m)
add_subdirectory(traffic)
add_subdirectory(core)
add_subdirectory(library)
add_subdirectory(profile)
add_subdirectory(roofline)
