target_sources(pollyufc PRIVATE sweep.c sweeper.c)
