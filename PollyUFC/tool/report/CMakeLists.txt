target_sources(pollyufc PRIVATE report.c)
