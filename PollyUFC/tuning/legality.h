/* The last word on a schedule, which trusts none of the reasoning that built it. */
#ifndef POLLYUFC_TUNING_LEGALITY_H
#define POLLYUFC_TUNING_LEGALITY_H

#include <isl/schedule.h>
#include <isl/union_map.h>
#include <stdbool.h>

/* Whether the schedule runs each instance of its domain once, runs the source of each dependence
 * between them before its target, and carries none in a loop under a parallel mark. */
bool pollyufc_schedule_is_legal(__isl_keep isl_schedule *schedule,
                                __isl_keep isl_union_map *dependences);

#endif
