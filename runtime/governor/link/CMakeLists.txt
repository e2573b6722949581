# The part of the governor's protocol that lives in users' programs. It needs only libc.
add_library(pollyufc_link STATIC dial.c kind.c link.c place.c spawn.c target.c)
