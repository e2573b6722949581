target_sources(pollyufc PRIVATE bench.c cachegrind.c comparison.c options.c output.c recipe.c
  results.c runner.c split.c step.c suite.c tables.c)
