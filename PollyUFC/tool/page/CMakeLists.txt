find_file(POLLYUFC_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js NO_DEFAULT_PATH
  DOC "The minified Chart.js 3 that report pages carry")
set(library "")
if(POLLYUFC_CHART_JS)
  set(library ${POLLYUFC_CHART_JS})
else()
  message(STATUS "Found no Chart.js (libjs-chart.js): report pages will have tables only")
endif()

add_library(pollyufc_page STATIC
  benchmark.c document.c excerpt.c page.c regions.c schema.c summary.c sweep.c trace.c)
target_link_libraries(pollyufc_page PUBLIC pollyufc_formats)
target_link_libraries(pollyufc PRIVATE pollyufc_page)

# pollyufc_page_embed(NAME FILE...) defines the string pollyufc_page_NAME.
function(pollyufc_page_embed name)
  list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/web/ REGEX "^[^/]")
  add_custom_command(OUTPUT ${name}.c
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${name}.c -DSYMBOL=pollyufc_page_${name} "-DINPUTS=${ARGN}"
      -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
    DEPENDS embed.cmake ${ARGN} VERBATIM)
  target_sources(pollyufc_page PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
endfunction()

pollyufc_page_embed(markup page.html)
pollyufc_page_embed(style page.css)
pollyufc_page_embed(library ${library})
pollyufc_page_embed(script format.js table.js charts.js roofline.js detail.js regions.js traces.js
  sweeps.js benchmarks.js main.js)
