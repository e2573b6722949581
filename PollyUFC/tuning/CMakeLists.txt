add_library(pollyufc_tuning STATIC
  band.c
  candidate.c
  choose.c
  cycles.c
  expand.c
  given.c
  isolate.c
  kernel.c
  layout.c
  legality.c
  overlap.c
  pack.c
  pivot.c
  price.c
  rows.c
  sizes.c
  stall.c
  study.c
  tiles.c
  tree.c
  worthwhile.c)
target_link_libraries(pollyufc_tuning PUBLIC pollyufc_model pollyufc_isl m pollyufc_analysis)
