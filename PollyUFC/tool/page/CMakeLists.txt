find_file(POLLYUFC_CHART_JS chart.min.js
  PATH_SUFFIXES share/javascript/chart.js lib/node_modules/chart.js/dist
  DOC "The minified Chart.js 3 that report pages carry")
set(library "")
if(POLLYUFC_CHART_JS)
  set(library ${POLLYUFC_CHART_JS})
else()
  message(STATUS "Found no Chart.js (libjs-chart.js): report pages will have tables only")
endif()

add_library(pollyufc_page STATIC
  benchmark.c document.c excerpt.c page.c proof.c regions.c schema.c summary.c sweep.c trace.c)
target_link_libraries(pollyufc_page PUBLIC pollyufc_formats)
target_link_libraries(pollyufc PRIVATE pollyufc_page)

pollyufc_embed(pollyufc_page pollyufc_page_markup web/page.html)
pollyufc_embed(pollyufc_page pollyufc_page_style web/page.css)
pollyufc_embed(pollyufc_page pollyufc_page_library ${library})
pollyufc_embed(pollyufc_page pollyufc_page_script web/format.js web/table.js web/charts.js
  web/view.js web/roofline.js web/detail.js web/regions.js web/timeline.js web/runs.js web/sweeps.js
  web/benchmarks.js web/proofs.js web/main.js)
