/* Threads post their requests on a request table that the governor reads. Everything else here
 * keeps the request table in front of a living governor, whatever the host does to its descriptors
 * or to itself. */
#include "client/link.h"

#include "protocol/connect.h"
#include "protocol/spawn.h"
#include "support/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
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
  int fd;
  dev_t device;
  ino_t inode;
};

/* NULL until the link is open. It then keeps its address for good, as threads may post at exit. */
static struct pollyufc_request_table *_Atomic table;

/* When a request next looks at the connection, on the coarse clock. */
static _Atomic int64_t check_ns;

static _Thread_local struct {
  struct pollyufc_slot *slot;
  bool is_in_lock;
} self __attribute__((tls_model("initial-exec")));

/* Shared by the threads that found the request table full. Nobody reads it. */
static struct pollyufc_slot spare_slot;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* All of this is under the lock. */
static struct {
  bool is_open;
  pid_t pid;
  struct guarded_fd socket;
  struct guarded_fd memory;
  int64_t retry_period_ns;
  int64_t retry_ns;
  pthread_key_t slot_key;
  uint32_t forking_cap_khz;
  bool is_taken[POLLYUFC_TABLE_SLOTS];
  struct pollyufc_endpoint endpoint;
  char program[PATH_MAX];
} connection = {.socket.fd = -1, .memory.fd = -1};

static struct guarded_fd guarded_make(int fd) {
  struct stat status;
  if (fd < 0 || fstat(fd, &status) != 0)
    return (struct guarded_fd){.fd = -1};
  return (struct guarded_fd){fd, status.st_dev, status.st_ino};
}

static bool guarded_is_ours(const struct guarded_fd *guarded) {
  struct guarded_fd now = guarded_make(guarded->fd);
  return now.fd >= 0 && now.device == guarded->device && now.inode == guarded->inode;
}

static void guarded_close(struct guarded_fd *guarded) {
  if (guarded_is_ours(guarded))
    close(guarded->fd);
  guarded->fd = -1;
}

/* What the host must find as it left it. */
struct host_state {
  int error_number;
  int cancel_state;
};

/* Fails in a signal handler that has interrupted its own thread within the lock. */
static bool connection_lock(struct host_state *host) {
  if (self.is_in_lock)
    return false;
  self.is_in_lock = true;
  host->error_number = errno;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &host->cancel_state);
  pthread_mutex_lock(&lock);
  return true;
}

static void connection_unlock(const struct host_state *host) {
  pthread_mutex_unlock(&lock);
  pthread_setcancelstate(host->cancel_state, NULL);
  errno = host->error_number;
  self.is_in_lock = false;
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
  to->slot_count = from->slot_count;
  to->slotless_count = from->slotless_count;
  for (uint32_t i = 0; i < to->slot_count && i < POLLYUFC_TABLE_SLOTS; i++)
    to->slots[i].cap_khz = from->slots[i].cap_khz;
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

/* Tries at once the first time, and then ever less often: a governor may refuse us for good. */
static void connection_rejoin(int64_t now_ns) {
  RELAXED_STORE(&table->applied_khz, 0);
  if (now_ns < connection.retry_ns)
    return;
  connection.retry_period_ns =
      pollyufc_clock_earlier(2 * connection.retry_period_ns + 10 * POLLYUFC_MS, LONGEST_RETRY_NS);
  connection.retry_ns = now_ns + connection.retry_period_ns;
  struct pollyufc_error ignored;
  connection_join(&ignored);
}

static void connection_tend(bool wakes, bool may_join) {
  int64_t now_ns = pollyufc_clock_read_ns(CLOCK_MONOTONIC_COARSE);
  if (connection_is_alive()) {
    struct pollyufc_message wake = pollyufc_message_make(&connection.endpoint, POLLYUFC_VERB_WAKE);
    if (wakes)
      pollyufc_message_send(connection.socket.fd, &wake, -1);
    if (now_ns > connection.retry_ns + CHECK_PERIOD_NS)
      connection.retry_period_ns = 0;
    RELAXED_STORE(&check_ns, now_ns + CHECK_PERIOD_NS);
    return;
  }
  if (may_join)
    connection_rejoin(now_ns);
  RELAXED_STORE(&check_ns, connection.retry_ns);
}

/* The slow path of a post: wakes a governor that asked for it, and replaces one that is gone. */
__attribute__((cold, noinline)) static void connection_attend(bool may_join) {
  struct host_state host;
  if (!connection_lock(&host))
    return;
  bool wakes = atomic_exchange(&table->wants_wake, 0);
  if (connection.is_open)
    connection_tend(wakes, may_join);
  connection_unlock(&host);
}

static struct pollyufc_slot *slot_find(void) {
  for (uint32_t i = 0; i < POLLYUFC_TABLE_SLOTS; i++)
    if (!connection.is_taken[i]) {
      connection.is_taken[i] = true;
      if (i >= table->slot_count)
        table->slot_count = i + 1;
      return &table->slots[i];
    }
  table->slotless_count++;
  return &spare_slot;
}

/* Gives the calling thread a slot until it ends. */
__attribute__((cold, noinline)) static bool slot_take(void) {
  struct host_state host;
  if (!connection_lock(&host))
    return false;
  if (connection.is_open) {
    self.slot = slot_find();
    pthread_setspecific(connection.slot_key, self.slot);
  }
  connection_unlock(&host);
  return self.slot != NULL;
}

/* A thread may end inside a region. */
static void slot_return(void *value) {
  struct pollyufc_slot *slot = value;
  struct host_state host;
  if (!connection_lock(&host))
    return;
  if (slot == &spare_slot)
    table->slotless_count--;
  else
    connection.is_taken[slot - table->slots] = false;
  slot->cap_khz = 0;
  self.slot = NULL;
  connection_unlock(&host);
  if (table->wants_wake)
    connection_attend(false);
}

void pollyufc_link_request(uint32_t cap_khz) {
  struct pollyufc_request_table *shared = atomic_load_explicit(&table, memory_order_acquire);
  if (!shared || (!self.slot && !slot_take()))
    return;
  struct pollyufc_slot *slot = self.slot;
  cap_khz = cap_khz ? cap_khz : POLLYUFC_NO_CAP;
  RELAXED_STORE(&slot->cap_khz, cap_khz);
  RELAXED_STORE(&slot->last_khz, cap_khz);
  RELAXED_STORE(&slot->request_count, RELAXED_LOAD(&slot->request_count) + 1);
  if (RELAXED_LOAD(&shared->wants_wake) ||
      pollyufc_clock_read_ns(CLOCK_MONOTONIC_COARSE) >= RELAXED_LOAD(&check_ns))
    connection_attend(true);
}

void pollyufc_link_release(void) {
  if (!self.slot)
    return;
  RELAXED_STORE(&self.slot->cap_khz, 0);
  if (RELAXED_LOAD(&RELAXED_LOAD(&table)->wants_wake))
    connection_attend(true);
}

uint32_t pollyufc_link_applied_khz(void) {
  struct pollyufc_request_table *shared = table;
  return shared ? RELAXED_LOAD(&shared->applied_khz) : 0;
}

enum pollyufc_backend_kind pollyufc_link_backend(void) {
  struct pollyufc_request_table *shared = table;
  return shared ? RELAXED_LOAD(&shared->backend) : POLLYUFC_BACKEND_AUTO;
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
  uint32_t index = (*cursor)++ % POLLYUFC_TABLE_CHANGES;
  change->time_ns = shared->changes[index].time_ns;
  change->applied_khz = shared->changes[index].applied_khz;
  return true;
}

/* Holding the lock also keeps a child from inheriting the lock of a governor that is starting. */
static void fork_prepare(void) {
  if (!self.is_in_lock)
    pthread_mutex_lock(&lock);
  connection.forking_cap_khz = self.slot ? self.slot->cap_khz : 0;
}

static void fork_finish(void) {
  if (!self.is_in_lock)
    pthread_mutex_unlock(&lock);
}

/* The child has one thread, and joins by itself at its first request. */
static void fork_finish_child(void) {
  int error_number = errno;
  guarded_close(&connection.socket);
  guarded_close(&connection.memory);
  if (table)
    table_map(table, -1);
  memset(connection.is_taken, 0, sizeof connection.is_taken);
  if (self.slot && connection.is_open) {
    self.slot = slot_find();
    self.slot->cap_khz = connection.forking_cap_khz;
    pthread_setspecific(connection.slot_key, self.slot);
  }
  connection.pid = getpid();
  connection.retry_ns = connection.retry_period_ns = 0;
  if (connection.is_open)
    check_ns = 0;
  fork_finish();
  errno = error_number;
}

/* Not at the opening, which a fork in another thread could overlap without running the handlers. */
__attribute__((constructor(101))) static void link_load(void) {
  pthread_atfork(fork_prepare, fork_finish, fork_finish_child);
}

/* Takes back a request table that no thread has posted on yet: they wait for the lock to get a
 * slot. */
static bool connection_abandon(void) {
  table = NULL;
  guarded_close(&connection.socket);
  guarded_close(&connection.memory);
  return false;
}

static bool connection_open(struct pollyufc_error *error) {
  table = table_map(NULL, -1);
  if (!table)
    return pollyufc_fail(error, "cannot map memory: %s", strerror(errno));
  if (connection_join(error) == POLLYUFC_CONNECT_FAILED)
    return connection_abandon();
  int cause = pthread_key_create(&connection.slot_key, slot_return);
  if (cause != 0) {
    pollyufc_fail(error, "cannot follow threads: %s", strerror(cause));
    return connection_abandon();
  }
  connection.pid = getpid();
  connection.is_open = true;
  return true;
}

bool pollyufc_link_is_possible(enum pollyufc_backend_kind kind) {
  struct pollyufc_endpoint endpoint;
  struct pollyufc_error ignored;
  if (!pollyufc_endpoint_init(&endpoint, kind, 0, 0, &ignored))
    return false;
  if (pollyufc_endpoint_access(&endpoint, &ignored) == POLLYUFC_ACCESS_WRITABLE)
    return true;
  int fd = pollyufc_connect(&endpoint, &ignored);
  if (fd >= 0)
    close(fd);
  return fd != POLLYUFC_CONNECT_FAILED;
}

bool pollyufc_link_open(enum pollyufc_backend_kind kind, uint32_t min_khz, uint32_t max_khz,
                        struct pollyufc_error *error) {
  struct host_state host;
  if (table || !connection_lock(&host))
    return pollyufc_fail(error, "the link to the governor was opened twice");
  pollyufc_program_find(connection.program);
  bool is_open = pollyufc_endpoint_init(&connection.endpoint, kind, min_khz, max_khz, error) &&
                 connection_open(error);
  connection_unlock(&host);
  return is_open;
}

bool pollyufc_link_blames_folder(enum pollyufc_backend_kind kind, struct pollyufc_error *error) {
  struct pollyufc_endpoint endpoint;
  return pollyufc_endpoint_init(&endpoint, kind, 0, 0, error) &&
         pollyufc_endpoint_access(&endpoint, error) == POLLYUFC_ACCESS_WRITABLE &&
         !pollyufc_endpoint_check_folder(&endpoint, error);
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

/* The priority makes it run after the host's destructors, which may have regions. A child made
 * without fork's handlers shares its parent's request table, and must not leave for it. */
__attribute__((destructor(101))) void pollyufc_link_close(void) {
  struct host_state host;
  if (!table || (connection.pid && connection.pid != getpid()) || !connection_lock(&host))
    return;
  if (connection.is_open) {
    connection.is_open = false;
    check_ns = POLLYUFC_NEVER;
    connection_leave();
    guarded_close(&connection.socket);
    guarded_close(&connection.memory);
    pthread_key_delete(connection.slot_key);
  }
  connection_unlock(&host);
}
