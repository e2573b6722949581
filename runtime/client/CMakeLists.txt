add_library(pollyufc_link STATIC link.c)
target_link_libraries(pollyufc_link PUBLIC pollyufc_protocol)

# The command checks the variables with the same code.
add_library(pollyufc_settings STATIC settings.c trace_path.c)
target_link_libraries(pollyufc_settings PUBLIC pollyufc_link pollyufc_model)

add_library(pollyufc_client OBJECT
  aggregate.c arena.c belief.c choice.c curve.c entry.c estimates.c evidence.c execution.c
  exposure.c guest.c
  learning.c marks.c mix.c process.c progress.c region.c sampler.c search.c shares.c size_range.c
  state.c thread.c trace.c trace_event.c trace_file.c wait.c window.c)
target_sources(pollyufc_client PRIVATE fft_plans.c library.c messages.c open_calls.c rows.c)
target_link_libraries(pollyufc_client PUBLIC pollyufc_settings)

# Threads' destructors point into the library, so it is never unloaded. Lazy binding would take
# kilobytes of a small thread's stack.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_library(PollyUFCRuntime SHARED)
target_link_libraries(PollyUFCRuntime PRIVATE pollyufc_client)
target_link_options(PollyUFCRuntime PRIVATE
  LINKER:--version-script=${exports},--as-needed,-z,nodelete,-z,now)
set_target_properties(PollyUFCRuntime PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${exports})
if(POLLYUFC_SANITIZER)
  target_compile_definitions(pollyufc_client PRIVATE POLLYUFC_SANITIZED)
else()
  target_link_options(PollyUFCRuntime PRIVATE LINKER:-z,defs)
endif()

# The archive holds one object, in which all but the exported names are local. The compiler's own
# names stay too: each may head a section group, of which a link keeps one copy for all objects.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${exports})
file(READ ${exports} exported_names)
string(REGEX MATCHALL "pollyufc_[a-z_]+" exported_names "${exported_names}")
list(APPEND exported_names __* DW.ref.*)
list(TRANSFORM exported_names PREPEND --keep-global-symbol=)
# The -r of mold 1.10 damages the unwind tables.
find_program(POLLYUFC_PARTIAL_LINKER NAMES ld.bfd ld.lld ${CMAKE_LINKER} REQUIRED)
add_custom_command(OUTPUT pollyufc.o
  COMMAND ${POLLYUFC_PARTIAL_LINKER} -r -o combined.o
    $<TARGET_OBJECTS:pollyufc_client> $<TARGET_FILE:pollyufc_settings>
    $<TARGET_FILE:pollyufc_link> $<TARGET_FILE:pollyufc_protocol>
    $<TARGET_FILE:pollyufc_model> $<TARGET_FILE:pollyufc_support>
  COMMAND ${CMAKE_OBJCOPY} --wildcard ${exported_names} combined.o pollyufc.o
  DEPENDS pollyufc_client $<TARGET_OBJECTS:pollyufc_client> pollyufc_settings pollyufc_link
    pollyufc_protocol pollyufc_model pollyufc_support ${exports}
  BYPRODUCTS combined.o
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(PollyUFCRuntimeStatic STATIC ${CMAKE_CURRENT_BINARY_DIR}/pollyufc.o)
target_link_libraries(PollyUFCRuntimeStatic INTERFACE m)
set_target_properties(PollyUFCRuntimeStatic PROPERTIES
  OUTPUT_NAME PollyUFCRuntime LINKER_LANGUAGE C ARCHIVE_OUTPUT_DIRECTORY ${POLLYUFC_LIB_DIR})

foreach(library PollyUFCRuntime PollyUFCRuntimeStatic)
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/runtime/include>)
endforeach()
