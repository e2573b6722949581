/* Reaches an endpoint's governor, or starts one. */
#ifndef POLLYUFC_PROTOCOL_CONNECT_H
#define POLLYUFC_PROTOCOL_CONNECT_H

#include "protocol/message.h"
#include "protocol/state_dir.h"

/* In place of a socket: there is no governor; there is one, but it is starting or swamped. */
enum { POLLYUFC_CONNECT_FAILED = -1, POLLYUFC_CONNECT_BUSY = -2 };

/* Returns a socket, which never blocks, to a governor that is running. */
int pollyufc_connect(const struct pollyufc_endpoint *endpoint, struct pollyufc_error *error);

/* The same, but starts `program` if there is none and pollyufc_spawn_check allows it. The socket
 * takes messages at once, although the new governor has yet to run. */
int pollyufc_connect_or_start(const struct pollyufc_endpoint *endpoint, const char *program,
                              struct pollyufc_error *error);

struct pollyufc_message pollyufc_message_make(const struct pollyufc_endpoint *endpoint,
                                              enum pollyufc_verb verb);

/* Sends `passed_fd` along unless it is -1. Neither blocks nor raises SIGPIPE. */
bool pollyufc_message_send(int fd, const struct pollyufc_message *message, int passed_fd);

enum pollyufc_reply_kind { POLLYUFC_REPLY_ANSWERED, POLLYUFC_REPLY_REFUSED, POLLYUFC_REPLY_LOST };

/* Takes the reply that has arrived. Gives the reason if it is no answer. */
enum pollyufc_reply_kind pollyufc_reply_receive(int fd, void *answer, size_t answer_bytes,
                                                struct pollyufc_error *error);

/* Waits until `fd` can be read or has ended. Returns false if the deadline passes first. */
bool pollyufc_socket_await(int fd, int64_t deadline_ns);

/* Says that this process leaves, and waits for the governor to close its end. Returns false if the
 * deadline passes first. */
bool pollyufc_socket_leave(int fd, int64_t deadline_ns);

#endif
