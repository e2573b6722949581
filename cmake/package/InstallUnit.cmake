# Run while installing: writes the systemd unit from `unit_template`, for the prefix then in force.
get_filename_component(CMAKE_INSTALL_FULL_BINDIR "${CMAKE_INSTALL_PREFIX}/bin" ABSOLUTE)
get_filename_component(unit "${CMAKE_INSTALL_PREFIX}/lib/systemd/system/pollyufc.service" ABSOLUTE)
message(STATUS "Installing: $ENV{DESTDIR}${unit}")
configure_file("${unit_template}" "$ENV{DESTDIR}${unit}" @ONLY NO_SOURCE_PERMISSIONS)
list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${unit}")
