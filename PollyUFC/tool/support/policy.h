/* The policy by which a command ranks caps: the one that a program started from it would have. */
#ifndef POLLYUFC_TOOL_SUPPORT_POLICY_H
#define POLLYUFC_TOOL_SUPPORT_POLICY_H

#include "model/roofline/roofline.h"

bool pollyufc_policy_read_environment(struct pollyufc_policy *policy, struct pollyufc_error *error);

#endif
