target_sources(pollyufc_model PRIVATE arena.c array_shape.c bound.c count.c eviction.c footprint.c
  hierarchy.c image.c indirect.c locality.c loops.c misses.c pair.c polytope.c sample.c sets.c
  share.c sized_nest.c strata.c stratum.c summary.c traffic.c window.c)
