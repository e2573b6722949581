target_sources(pollyufc_model PRIVATE arena.c bound.c count.c eviction.c footprint.c grid.c
  hierarchy.c loops.c misses.c pair.c polytope.c sample.c scene.c sets.c shape.c strata.c
  stratum.c summary.c traffic.c window.c)
