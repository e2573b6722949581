add_executable(pollyufc main.c)
set_target_properties(pollyufc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${POLLYUFC_BIN_DIR})
target_link_libraries(pollyufc PRIVATE PkgConfig::GLIB PkgConfig::JANSSON m)

# What the subcommands share; each uses only those above it.
add_subdirectory(support)
add_subdirectory(table)
add_subdirectory(formats)
add_subdirectory(measure)
add_subdirectory(page)

# The subcommands; none uses another.
add_subdirectory(compile)
add_subdirectory(govern)
add_subdirectory(run)
add_subdirectory(doctor)
add_subdirectory(calibrate)
add_subdirectory(sweep)
add_subdirectory(report)
add_subdirectory(bench)
add_subdirectory(prove)
