target_sources(pollyufc_model PRIVATE arena.c bound.c count.c hierarchy.c polytope.c summary.c
  traffic.c)
