/* Handles mean nothing here: they go back to the MPI that made them. A bad one would end the
 * program, so only those that the standard calls significant on this rank are asked about. */
#include "client/messages.h"

#include "client/guest.h"

enum { MPICH_NULL_TYPE = 0x0c000000 };

static POLLYUFC_THREAD_LOCAL uint64_t posted_bytes;

struct message {
  const struct pollyufc_callee *callee;
  const struct pollyufc_arguments *arguments;
};

/* What a query says of the handle `letter`, or -1. Fortran's integers may have 64 bits. */
static int32_t handle_ask(struct message message, unsigned place, char letter) {
  void (*query)(void) = message.callee->queries[place];
  uint64_t handle = pollyufc_arguments_word(message.arguments, letter);
  int32_t answer[2] = {0}, status[2] = {0};
  if (!query || !handle)
    return -1;
  if (pollyufc_routine_is_fortran(message.arguments->routine))
    ((void (*)(uint64_t, int32_t *, int32_t *))query)(handle, answer, status);
  else
    status[0] = ((int (*)(uint64_t, int32_t *))query)(handle, answer);
  return status[0] ? -1 : answer[0];
}

/* A program may pass the null type to see the error come back. Without a query, doubles. */
static uint64_t type_bytes(struct message message, char letter) {
  uint64_t word = pollyufc_arguments_word(message.arguments, letter);
  int32_t number = (int32_t)pollyufc_arguments_integer(message.arguments, letter);
  if (!number || number == MPICH_NULL_TYPE ||
      word == (uintptr_t)message.callee->queries[POLLYUFC_QUERY_NULL_TYPE])
    return 0;
  int32_t bytes = handle_ask(message, POLLYUFC_QUERY_TYPE_SIZE, letter);
  return bytes < 0 ? sizeof(double) : (uint64_t)bytes;
}

static uint64_t counts_sum(struct message message, char letter, int32_t ranks) {
  const void *counts = pollyufc_arguments_pointer(message.arguments, letter);
  bool is_wide = pollyufc_routine_is_wide(message.arguments->routine);
  uint64_t sum = 0;
  for (int32_t i = 0; counts && i < ranks; i++) {
    int64_t count = is_wide ? ((const int64_t *)counts)[i] : ((const int32_t *)counts)[i];
    sum += count > 0 ? (uint64_t)count : 0;
  }
  return sum;
}

/* `letters` are the side's count, its counts for each rank, and its type. */
static uint64_t side_bytes(struct message message, const char letters[3], int32_t ranks) {
  int64_t each = pollyufc_arguments_integer(message.arguments, letters[0]);
  uint64_t count = each > 0 && ranks > 0 ? (uint64_t)each * (uint64_t)ranks
                                         : counts_sum(message, letters[1], ranks);
  return count ? count * type_bytes(message, letters[2]) : 0;
}

static uint64_t sent_bytes(struct message message, int32_t ranks) {
  return side_bytes(message, "mMT", ranks);
}

static uint64_t received_bytes(struct message message, int32_t ranks) {
  return side_bytes(message, "nNU", ranks);
}

/* Between two groups, other arguments are significant, and the counts are for the other group. */
static uint64_t mpi_bytes(struct message message) {
  enum pollyufc_formula formula = message.arguments->routine->formula;
  if (pollyufc_arguments_have(message.arguments, 'c') &&
      handle_ask(message, POLLYUFC_QUERY_COMM_IS_INTER, 'c') != 0)
    return 0;
  if (formula == POLLYUFC_FORMULA_MESSAGE || formula == POLLYUFC_FORMULA_POST)
    return sent_bytes(message, 1) + received_bytes(message, 1);
  int32_t ranks = handle_ask(message, POLLYUFC_QUERY_COMM_SIZE, 'c');
  if (formula == POLLYUFC_FORMULA_EXCHANGE)
    return received_bytes(message, ranks);
  int32_t rank = handle_ask(message, POLLYUFC_QUERY_COMM_RANK, 'c');
  if (rank < 0)
    return 0;
  bool is_root = rank == pollyufc_arguments_integer(message.arguments, 'R');
  return is_root == (formula == POLLYUFC_FORMULA_SCATTER)
             ? sent_bytes(message, is_root ? ranks : 1)
             : received_bytes(message, is_root ? ranks : 1);
}

void pollyufc_message_post(const struct pollyufc_callee *callee,
                           const struct pollyufc_arguments *arguments) {
  posted_bytes += mpi_bytes((struct message){callee, arguments});
}

uint64_t pollyufc_message_bytes(const struct pollyufc_callee *callee,
                                const struct pollyufc_arguments *arguments) {
  if (arguments->routine->formula == POLLYUFC_FORMULA_WAIT)
    return pollyufc_arguments_word(arguments, 'n');
  if (arguments->routine->formula != POLLYUFC_FORMULA_COMPLETE)
    return mpi_bytes((struct message){callee, arguments});
  uint64_t bytes = posted_bytes;
  posted_bytes = 0;
  return bytes;
}
