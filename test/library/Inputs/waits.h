#ifndef POLLYUFC_TEST_WAITS_H
#define POLLYUFC_TEST_WAITS_H

/* Prints this thread's waits from now on under `label`, or none for NULL. */
void waits_show(const char *label);

#endif
