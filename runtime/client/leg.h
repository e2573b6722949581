/* A leg is the part of a timed execution that lies in one stage, and so under one cap. */
#ifndef POLLYUFC_CLIENT_LEG_H
#define POLLYUFC_CLIENT_LEG_H

#include "client/thread.h"

/* Asks for the cap and starts the clock. */
void pollyufc_leg_start(struct pollyufc_thread *thread, struct pollyufc_frame *frame,
                        unsigned phase);

/* Gives its time to the pace, the guard and the trace. */
void pollyufc_leg_finish(struct pollyufc_thread *thread, struct pollyufc_frame *frame,
                         int64_t now_ns, bool is_last);

/* Goes back to the request of the innermost open frame that has one, or releases the thread's. */
void pollyufc_leg_resume_outer(const struct pollyufc_thread *thread);

#endif
