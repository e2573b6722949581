# The library that users link may need only libc and libm, so inih goes into it.
find_library(POLLYUFC_INIH_ARCHIVE libinih.a REQUIRED)
find_path(POLLYUFC_INIH_INCLUDE_DIR ini.h REQUIRED)
target_link_libraries(pollyufc_model PUBLIC ${POLLYUFC_INIH_ARCHIVE})

# Sets `result` to a C string literal that holds a file.
function(pollyufc_quote_file path result)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  string(REGEX REPLACE "([\"\\\\?])" "\\\\\\1" text "${text}")
  string(REPLACE "\n" "\\n\"\n\"" text "${text}")
  set(${result} "\"${text}\"" PARENT_SCOPE)
endfunction()

pollyufc_quote_file(${CMAKE_CURRENT_SOURCE_DIR}/generic.ini generic_text)
set(built_ins "")
foreach(name broadwell genoa graniterapids haswell-ep icelake-sp raptorlake sapphirerapids
    skylake-sp)
  pollyufc_quote_file(${PROJECT_SOURCE_DIR}/runtime/machines/${name}.ini text)
  string(APPEND built_ins "{\"${name}\", ${text}},\n")
endforeach()
file(CONFIGURE OUTPUT built_ins.inc @ONLY CONTENT [[
static const char generic_text[] = @generic_text@;
static const struct built_in built_ins[] = {
@built_ins@};
]])

target_include_directories(pollyufc_model PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(pollyufc_model SYSTEM PRIVATE ${POLLYUFC_INIH_INCLUDE_DIR})
target_sources(pollyufc_model PRIVATE curve.c format.c ini.c keys.c lookup.c machine.c parse.c)
