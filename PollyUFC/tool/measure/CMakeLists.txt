target_sources(pollyufc PRIVATE meter.c trial.c uncore.c)
