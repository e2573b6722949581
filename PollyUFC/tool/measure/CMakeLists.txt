target_sources(pollyufc PRIVATE environment.c job_cap.c meter.c trace_folder.c trial.c uncore.c
  untraced.c)
