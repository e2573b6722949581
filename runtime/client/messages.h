/* The bytes that a call to MPI or to the system has to move. */
#ifndef POLLYUFC_CLIENT_MESSAGES_H
#define POLLYUFC_CLIENT_MESSAGES_H

#include "client/abi.h"
#include "model/library/arguments.h"

/* Notes a message that the thread starts and does not wait for. */
void pollyufc_message_post(const struct pollyufc_callee *callee,
                           const struct pollyufc_arguments *arguments);

/* For a wait. MPI moves all messages that are under way, whichever one is waited for, so the first
 * call that completes any takes all that were posted. */
uint64_t pollyufc_message_bytes(const struct pollyufc_callee *callee,
                                const struct pollyufc_arguments *arguments);

#endif
