target_sources(pollyufc PRIVATE capping.c doctor.c tools.c)
