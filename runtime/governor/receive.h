/* The governor's end of the socket. Nothing that arrives is trusted. */
#ifndef POLLYUFC_GOVERNOR_RECEIVE_H
#define POLLYUFC_GOVERNOR_RECEIVE_H

#include "protocol/message.h"

#include <stddef.h>

enum pollyufc_receipt {
  POLLYUFC_RECEIPT_NONE,
  POLLYUFC_RECEIPT_MESSAGE,
  POLLYUFC_RECEIPT_END,
  POLLYUFC_RECEIPT_MALFORMED, /* With the reason. */
};

/* Takes the next message, without blocking. A join comes with its request table, which the caller
 * unmaps; for anything else `*request table` is NULL. */
enum pollyufc_receipt pollyufc_message_receive(int fd, struct pollyufc_message *message,
                                               struct pollyufc_request_table **table,
                                               struct pollyufc_error *error);

/* Accepts NULL. */
void pollyufc_request_table_unmap(struct pollyufc_request_table *table);

/* Neither blocks. They fail if the peer has gone, or does not read its replies. */
bool pollyufc_reply_send(int fd, const void *answer, size_t answer_bytes);
bool pollyufc_refusal_send(int fd, const struct pollyufc_error *error);

#endif
