target_sources(pollyufc PRIVATE bench.c cachegrind.c comparison.c options.c output.c recipe.c
  results.c runner.c split.c step.c suite.c tables.c)

# The build tree has the suite where an installation has it.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/pollyufc)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/polybench ${PROJECT_BINARY_DIR}/share/pollyufc/polybench
  SYMBOLIC)
