/* Threads post their requests on a request table that the governor reads. Everything else here
 * keeps the request table in front of a living governor, whatever the host does to its descriptors
 * or to itself. */
#include "client/link.h"

#include "protocol/connect.h"
#include "protocol/spawn.h"
#include "support/assert.h"
#include "support/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define CHECK_PERIOD_NS (250 * POLLYUFC_MS)
#define LONGEST_RETRY_NS (8 * POLLYUFC_SECOND)
#define LEAVE_WAIT_NS (500 * POLLYUFC_MS)

#define RELAXED_LOAD(object) atomic_load_explicit(object, memory_order_relaxed)
#define RELAXED_STORE(object, value) atomic_store_explicit(object, value, memory_order_relaxed)

/* The host may close a descriptor of ours and get its number back for a file of its own. */
struct guarded_fd {
  int fd; /* 0 for none. */
  dev_t device;
  ino_t inode;
};

/* NULL until the link is opened. It keeps its address for good, as threads may post at exit. */
static struct pollyufc_request_table *_Atomic table;
static atomic_bool has_slots; /* The opening has succeeded. */

/* When a request next looks at the connection, on the coarse clock. */
static _Atomic int64_t check_ns;

static _Thread_local struct pollyufc_slot *_Atomic own_slot
    __attribute__((tls_model("initial-exec")));
static atomic_bool is_taken[POLLYUFC_TABLE_SLOTS];

/* Shared by the threads that found the request table full. Nobody reads it. */
static struct pollyufc_slot spare_slot;

static struct {
  bool is_prepared;
  bool is_open;
  pid_t pid;
  uint32_t job_khz;
  bool is_rank;
  struct guarded_fd socket;
  struct guarded_fd memory;
  int64_t retry_period_ns;
  int64_t retry_ns;
  struct pollyufc_error failure; /* Why the last join was in vain. */
  struct pollyufc_endpoint endpoint;
  char program[PATH_MAX];
} connection;

static struct guarded_fd guarded_make(int fd) {
  struct stat status;
  if (fd <= 0 || fstat(fd, &status) != 0)
    return (struct guarded_fd){0};
  return (struct guarded_fd){fd, status.st_dev, status.st_ino};
}

static bool guarded_is_ours(const struct guarded_fd *guarded) {
  struct guarded_fd now = guarded_make(guarded->fd);
  return now.fd > 0 && now.device == guarded->device && now.inode == guarded->inode;
}

static void guarded_close(struct guarded_fd *guarded) {
  if (guarded_is_ours(guarded))
    close(guarded->fd);
  guarded->fd = 0;
}

/* Maps the request table over `address`, or anywhere for NULL: shared from `fd`, or blank for -1.
 */
static struct pollyufc_request_table *table_map(struct pollyufc_request_table *address, int fd) {
  int flags = (fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED) | (address ? MAP_FIXED : 0);
  void *mapped = mmap(address, sizeof *address, PROT_READ | PROT_WRITE, flags, fd, 0);
  return mapped == MAP_FAILED ? NULL : mapped;
}

/* Copies the process's side of the request table to the memory behind `fd`. */
static bool table_copy(struct pollyufc_request_table *from, int fd) {
  struct pollyufc_request_table *to = table_map(NULL, fd);
  if (!to)
    return false;
  to->job_khz = connection.job_khz;
  to->is_rank = connection.is_rank;
  to->team_threads = from->team_threads;
  to->slot_count = from->slot_count;
  to->slotless_count = from->slotless_count;
  for (uint32_t i = 0; i < to->slot_count && i < POLLYUFC_TABLE_SLOTS; i++) {
    to->slots[i].cap_khz = from->slots[i].cap_khz;
    to->slots[i].until_ns = from->slots[i].until_ns;
  }
  munmap(to, sizeof *to);
  return true;
}

/* The limit on file sizes holds for memory too, and going past it would kill the host by SIGXFSZ.
 */
static bool memory_grow(int fd, size_t byte_count) {
  struct rlimit limit;
  errno = EFBIG;
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && byte_count <= limit.rlim_cur &&
         ftruncate(fd, (off_t)byte_count) == 0;
}

/* Moves the request table to memory that can be passed to a governor, unless it is there. The seals
 * promise the governor that its mapping will never fault. */
static bool table_share(struct pollyufc_error *error) {
  if (guarded_is_ours(&connection.memory))
    return true;
  int fd = pollyufc_descriptor_raise(memfd_create("pollyufc", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  connection.memory = guarded_make(fd);
  if (fd >= 0 && memory_grow(fd, sizeof(struct pollyufc_request_table)) &&
      fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0 &&
      table_copy(table, fd) && table_map(table, fd))
    return true;
  pollyufc_fail(error, "cannot share memory with the governor: %s", strerror(errno));
  guarded_close(&connection.memory);
  return false;
}

/* Returns the socket or one of connect's failures. */
static int connection_join(struct pollyufc_error *error) {
  guarded_close(&connection.socket);
  int fd = pollyufc_connect_or_start(&connection.endpoint, connection.program, error);
  if (fd < 0)
    return fd;
  connection.socket = guarded_make(fd);
  if (!table_share(error)) {
    guarded_close(&connection.socket);
    return POLLYUFC_CONNECT_FAILED;
  }
  struct pollyufc_message join = pollyufc_message_make(&connection.endpoint, POLLYUFC_VERB_JOIN);
  if (pollyufc_message_send(fd, &join, connection.memory.fd))
    return fd;
  guarded_close(&connection.socket);
  return POLLYUFC_CONNECT_BUSY;
}

/* The governor sends a client nothing, so anything to read is a refusal or the end. */
static bool connection_is_alive(void) {
  return guarded_is_ours(&connection.socket) && !pollyufc_socket_await(connection.socket.fd, 0);
}

/* Notes why the governor has ended the connection. */
static void connection_note_loss(void) {
  struct pollyufc_error cause;
  if (!guarded_is_ours(&connection.socket))
    return;
  if (pollyufc_reply_receive(connection.socket.fd, NULL, 0, &cause) == POLLYUFC_REPLY_REFUSED)
    pollyufc_fail(&connection.failure, "the governor refused: %.400s", cause.message);
  else if (!table->backend)
    pollyufc_fail(&connection.failure, "the governor did not start; `pollyufc doctor` says why");
  guarded_close(&connection.socket);
}

/* Tries at once the first time, and then ever less often: a governor may refuse us for good. */
static void connection_rejoin(int64_t now_ns) {
  RELAXED_STORE(&table->applied_khz, 0);
  connection_note_loss();
  if (now_ns < connection.retry_ns)
    return;
  connection.retry_period_ns =
      pollyufc_clock_earlier(2 * connection.retry_period_ns + 10 * POLLYUFC_MS, LONGEST_RETRY_NS);
  connection.retry_ns = now_ns + connection.retry_period_ns;
  struct pollyufc_error cause;
  if (connection_join(&cause) == POLLYUFC_CONNECT_FAILED)
    connection.failure = cause;
}

bool pollyufc_link_tend(struct pollyufc_error *error) {
  bool wakes = table && atomic_exchange(&table->wants_wake, 0);
  if (!connection.is_open)
    return true;
  int64_t now_ns = pollyufc_clock_read_ns(CLOCK_MONOTONIC_COARSE);
  if (!connection_is_alive()) {
    connection_rejoin(now_ns);
    RELAXED_STORE(&check_ns, connection.retry_ns);
    *error = connection.failure;
    return !*error->message;
  }
  struct pollyufc_message wake = pollyufc_message_make(&connection.endpoint, POLLYUFC_VERB_WAKE);
  if (wakes)
    pollyufc_message_send(connection.socket.fd, &wake, -1);
  if (now_ns > connection.retry_ns + CHECK_PERIOD_NS) {
    connection.retry_period_ns = 0;
    connection.failure.message[0] = '\0';
  }
  RELAXED_STORE(&check_ns, now_ns + CHECK_PERIOD_NS);
  return true;
}

static struct pollyufc_slot *slot_find(void) {
  for (uint32_t i = 0; i < POLLYUFC_TABLE_SLOTS; i++)
    if (!RELAXED_LOAD(&is_taken[i]) && !atomic_exchange(&is_taken[i], true)) {
      uint32_t count = table->slot_count;
      while (count <= i && !atomic_compare_exchange_weak(&table->slot_count, &count, i + 1))
        ;
      return &table->slots[i];
    }
  table->slotless_count++;
  return &spare_slot;
}

static void slot_free(struct pollyufc_slot *slot) {
  slot->cap_khz = 0;
  slot->wait_ns = 0;
  if (slot == &spare_slot)
    table->slotless_count--;
  else
    is_taken[slot - table->slots] = false;
}

/* Gives the calling thread a slot until it ends, unless a signal handler has just done so. */
__attribute__((cold, noinline)) static struct pollyufc_slot *slot_take(void) {
  struct pollyufc_slot *slot = slot_find(), *none = NULL;
  if (!atomic_compare_exchange_strong(&own_slot, &none, slot))
    slot_free(slot);
  return own_slot;
}

bool pollyufc_link_end_thread(void) {
  struct pollyufc_slot *slot = atomic_exchange(&own_slot, NULL);
  if (slot)
    slot_free(slot);
  return slot && table->wants_wake;
}

bool pollyufc_link_is_due(void) {
  return atomic_load_explicit(&has_slots, memory_order_acquire) &&
         (RELAXED_LOAD(&RELAXED_LOAD(&table)->wants_wake) ||
          pollyufc_clock_read_ns(CLOCK_MONOTONIC_COARSE) >= RELAXED_LOAD(&check_ns));
}

/* The calling thread's slot, counted as changed; NULL until the link is open. */
static struct pollyufc_slot *slot_post(void) {
  if (!atomic_load_explicit(&has_slots, memory_order_acquire))
    return NULL;
  struct pollyufc_slot *slot = RELAXED_LOAD(&own_slot);
  if (!slot)
    slot = slot_take();
  RELAXED_STORE(&slot->post_count, RELAXED_LOAD(&slot->post_count) + 1);
  return slot;
}

bool pollyufc_link_request(uint32_t cap_khz, int64_t until_ns) {
  struct pollyufc_slot *slot = slot_post();
  if (!slot)
    return false;
  RELAXED_STORE(&slot->until_ns, until_ns);
  RELAXED_STORE(&slot->cap_khz, cap_khz ? cap_khz : POLLYUFC_NO_CAP);
  return pollyufc_link_is_due();
}

/* Where it is no rank's and interrupts no request, the kernel tells all that the governor needs. */
bool pollyufc_link_wait(int thread_id, int64_t from_ns) {
  const struct pollyufc_slot *own = RELAXED_LOAD(&own_slot);
  if (!atomic_load_explicit(&has_slots, memory_order_acquire) ||
      !(connection.is_rank || (own && RELAXED_LOAD(&own->cap_khz))))
    return false;
  struct pollyufc_slot *slot = slot_post();
  RELAXED_STORE(&slot->thread_id, thread_id);
  RELAXED_STORE(&slot->wait_ns, from_ns);
  return pollyufc_link_is_due();
}

bool pollyufc_link_end_wait(int64_t waited_ns) {
  struct pollyufc_slot *slot = RELAXED_LOAD(&own_slot);
  if (!slot || !RELAXED_LOAD(&slot->wait_ns))
    return false;
  int64_t until_ns = RELAXED_LOAD(&slot->until_ns);
  RELAXED_STORE(&slot->until_ns, until_ns ? until_ns + waited_ns : 0);
  RELAXED_STORE(&slot->wait_ns, 0);
  return RELAXED_LOAD(&RELAXED_LOAD(&table)->wants_wake);
}

void pollyufc_link_note_team(uint32_t threads) {
  struct pollyufc_request_table *shared = table;
  if (shared && threads > RELAXED_LOAD(&shared->team_threads))
    RELAXED_STORE(&shared->team_threads, threads);
}

uint32_t pollyufc_link_neighbour_threads(void) {
  struct pollyufc_request_table *shared = table;
  return shared ? RELAXED_LOAD(&shared->neighbour_threads) : 0;
}

void pollyufc_link_describe(uint32_t job_khz, bool is_rank) {
  if (table)
    return;
  connection.job_khz = job_khz;
  connection.is_rank = is_rank;
}

bool pollyufc_link_release(void) {
  struct pollyufc_slot *slot = RELAXED_LOAD(&own_slot);
  if (slot)
    RELAXED_STORE(&slot->cap_khz, 0);
  return slot && RELAXED_LOAD(&RELAXED_LOAD(&table)->wants_wake);
}

enum pollyufc_verdict pollyufc_link_verdict(void) {
  struct pollyufc_request_table *shared = table;
  return shared ? RELAXED_LOAD(&shared->verdict) : POLLYUFC_VERDICT_IDLE;
}

uint32_t pollyufc_link_applied_khz(void) {
  struct pollyufc_request_table *shared = table;
  return shared ? RELAXED_LOAD(&shared->applied_khz) : 0;
}

enum pollyufc_backend_kind pollyufc_link_backend(void) {
  struct pollyufc_request_table *shared = table;
  return shared ? RELAXED_LOAD(&shared->backend) : POLLYUFC_BACKEND_AUTO;
}

static void change_read(const struct pollyufc_request_table *shared, uint32_t number,
                        struct pollyufc_link_change *change) {
  change->time_ns = shared->changes[number % POLLYUFC_TABLE_CHANGES].time_ns;
  change->applied_khz = shared->changes[number % POLLYUFC_TABLE_CHANGES].applied_khz;
}

bool pollyufc_link_next_change(uint32_t *cursor, struct pollyufc_link_change *change) {
  struct pollyufc_request_table *shared = table;
  uint32_t count = shared ? shared->change_count : 0;
  if (*cursor > count)
    *cursor = 0; /* The request table is new, as after a fork. */
  if (*cursor == count)
    return false;
  if (count - *cursor > POLLYUFC_TABLE_CHANGES)
    *cursor = count - POLLYUFC_TABLE_CHANGES;
  change_read(shared, (*cursor)++, change);
  return true;
}

bool pollyufc_link_past_change(uint32_t age, struct pollyufc_link_change *change) {
  struct pollyufc_request_table *shared = table;
  uint32_t count = shared ? shared->change_count : 0;
  if (age >= count || age >= POLLYUFC_TABLE_CHANGES)
    return false;
  change_read(shared, count - 1 - age, change);
  return true;
}

/* The child starts with no request, and so runs uncapped until its next one. */
void pollyufc_link_after_fork(void) {
  guarded_close(&connection.socket);
  guarded_close(&connection.memory);
  if (!has_slots)
    return;
  own_slot = NULL;
  table_map(table, -1);
  for (uint32_t i = 0; i < POLLYUFC_TABLE_SLOTS; i++)
    RELAXED_STORE(&is_taken[i], false);
  connection.pid = getpid();
  connection.retry_ns = connection.retry_period_ns = 0;
  if (connection.is_open)
    check_ns = 0;
}

static bool connection_prepare(enum pollyufc_backend_kind kind, struct pollyufc_error *error) {
  if (!connection.is_prepared && pollyufc_endpoint_init(&connection.endpoint, kind, 0, 0, error)) {
    if (pollyufc_endpoint_access(&connection.endpoint, error) == POLLYUFC_ACCESS_WRITABLE)
      pollyufc_program_find(connection.program);
    connection.is_prepared = true;
  }
  return connection.is_prepared;
}

bool pollyufc_link_is_possible(enum pollyufc_backend_kind kind, struct pollyufc_error *error) {
  connection.is_prepared = false;
  connection.program[0] = '\0';
  if (!connection_prepare(kind, error))
    return false;
  if (*connection.program)
    return true;
  int fd = pollyufc_connect(&connection.endpoint, error);
  if (fd >= 0)
    close(fd);
  return fd != POLLYUFC_CONNECT_FAILED ||
         pollyufc_spawn_check(&connection.endpoint, connection.program, error);
}

bool pollyufc_link_open(enum pollyufc_backend_kind kind, uint32_t min_khz, uint32_t max_khz,
                        struct pollyufc_error *error) {
  POLLYUFC_ASSERT(!table);
  if (!connection_prepare(kind, error))
    return false;
  pollyufc_endpoint_set_range(&connection.endpoint, min_khz, max_khz);
  table = table_map(NULL, -1);
  if (!table)
    return pollyufc_fail(error, "cannot map memory: %s", strerror(errno));
  connection.pid = getpid();
  connection.is_open = connection_join(error) != POLLYUFC_CONNECT_FAILED;
  has_slots = connection.is_open;
  return connection.is_open;
}

bool pollyufc_link_blames_folder(enum pollyufc_backend_kind kind, struct pollyufc_error *error) {
  return connection_prepare(kind, error) &&
         pollyufc_endpoint_access(&connection.endpoint, error) == POLLYUFC_ACCESS_WRITABLE &&
         !pollyufc_endpoint_check_folder(&connection.endpoint, error);
}

/* A governor that died may have left our cap behind. Its successor starts by restoring. */
static void connection_leave(void) {
  table->is_leaving = 1;
  if (!table->was_counted)
    return;
  struct pollyufc_error ignored;
  if (connection_is_alive() || connection_join(&ignored) >= 0)
    pollyufc_socket_leave(connection.socket.fd, pollyufc_clock_now_ns() + LEAVE_WAIT_NS);
}

/* A child made without fork's handlers shares its parent's table, and must not leave for it. */
void pollyufc_link_close(void) {
  if (!connection.is_open || connection.pid != getpid())
    return;
  connection.is_open = false;
  check_ns = POLLYUFC_NEVER;
  connection_leave();
  guarded_close(&connection.socket);
  guarded_close(&connection.memory);
}
