add_library(pollyufc_tuning STATIC
  band.c
  baseline.c
  candidate.c
  choose.c
  debug.c
  distribution.c
  expand.c
  inner_loop.c
  isolate.c
  kernel.c
  legality.c
  micro_kernel.c
  overlap.c
  pack.c
  parallel.c
  price.c
  profitability.c
  rows.c
  scop.c
  sizes.c
  split.c
  stall.c
  sweeps.c
  tiles.c
  tree.c)
target_link_libraries(pollyufc_tuning PUBLIC pollyufc_model pollyufc_isl m pollyufc_analysis)
