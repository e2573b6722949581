/* Code that the plugin does not see, and the state of the stand-in for the runtime. */
#ifndef POLLYUFC_TEST_PLUGIN_MARKS_STEPS_H
#define POLLYUFC_TEST_PLUGIN_MARKS_STEPS_H

#include <stdint.h>

extern volatile int64_t stride, reports, open_count;
extern _Thread_local long step_count, step_sum;

long step(long value);
long other_step(long value);

#endif
