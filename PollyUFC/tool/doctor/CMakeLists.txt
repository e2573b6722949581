target_sources(pollyufc PRIVATE capping.c doctor.c hardware.c tools.c)
