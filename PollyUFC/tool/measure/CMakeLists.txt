target_sources(pollyufc PRIVATE environment.c meter.c trace_folder.c trial.c uncore.c
  untraced.c)
