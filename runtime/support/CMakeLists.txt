# Needs only libc: it goes into users' programs, the governor, the plugin and the command.
add_library(pollyufc_support STATIC cpu_id.c cpus.c file.c ini.c memory.c sysfs.c text.c)
