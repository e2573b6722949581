/* Threads post their requests on a board that the governor reads. Everything else here keeps the
 * board in front of a living governor, whatever the host does to its descriptors or to itself. */
#include "governor/link/link.h"

#include "governor/link/clock.h"
#include "governor/link/dial.h"
#include "governor/link/spawn.h"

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
static struct pollyufc_board *_Atomic board;

/* When a request next looks at the connection, on the coarse clock. */
static _Atomic int64_t check_ns;

static _Thread_local struct {
  struct pollyufc_slot *slot;
  bool is_in_lock;
} self __attribute__((tls_model("initial-exec")));

/* Shared by the threads that found the board full. Nobody reads it. */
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
  bool is_taken[POLLYUFC_BOARD_SLOTS];
  struct pollyufc_target target;
  char program[PATH_MAX];
} line = {.socket.fd = -1, .memory.fd = -1};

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
static bool line_lock(struct host_state *host) {
  if (self.is_in_lock)
    return false;
  self.is_in_lock = true;
  host->error_number = errno;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &host->cancel_state);
  pthread_mutex_lock(&lock);
  return true;
}

static void line_unlock(const struct host_state *host) {
  pthread_mutex_unlock(&lock);
  pthread_setcancelstate(host->cancel_state, NULL);
  errno = host->error_number;
  self.is_in_lock = false;
}

/* Maps the board over `address`, or anywhere for NULL: shared from `fd`, or blank for -1. */
static struct pollyufc_board *board_map(struct pollyufc_board *address, int fd) {
  int flags = (fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED) | (address ? MAP_FIXED : 0);
  void *mapped = mmap(address, sizeof *address, PROT_READ | PROT_WRITE, flags, fd, 0);
  return mapped == MAP_FAILED ? NULL : mapped;
}

/* Copies the process's side of the board to the memory behind `fd`. */
static bool board_copy(struct pollyufc_board *from, int fd) {
  struct pollyufc_board *to = board_map(NULL, fd);
  if (!to)
    return false;
  to->slot_count = from->slot_count;
  to->slotless_count = from->slotless_count;
  for (uint32_t i = 0; i < to->slot_count && i < POLLYUFC_BOARD_SLOTS; i++)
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

/* Moves the board to memory that can be passed to a governor, unless it is there. The seals promise
 * the governor that its mapping will never fault. */
static bool board_share(struct pollyufc_error *error) {
  if (guarded_is_ours(&line.memory))
    return true;
  int fd = pollyufc_descriptor_raise(memfd_create("pollyufc", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  line.memory = guarded_make(fd);
  if (fd >= 0 && memory_grow(fd, sizeof(struct pollyufc_board)) &&
      fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0 &&
      board_copy(board, fd) && board_map(board, fd))
    return true;
  pollyufc_fail(error, "cannot share memory with the governor: %s", strerror(errno));
  guarded_close(&line.memory);
  return false;
}

/* Returns the socket or one of dial's failures. */
static int line_join(struct pollyufc_error *error) {
  guarded_close(&line.socket);
  int fd = pollyufc_dial_or_start(&line.target, line.program, error);
  if (fd < 0)
    return fd;
  line.socket = guarded_make(fd);
  if (!board_share(error)) {
    guarded_close(&line.socket);
    return POLLYUFC_DIAL_FAILED;
  }
  struct pollyufc_message join = pollyufc_message_make(&line.target, POLLYUFC_VERB_JOIN);
  if (pollyufc_message_send(fd, &join, line.memory.fd))
    return fd;
  guarded_close(&line.socket);
  return POLLYUFC_DIAL_BUSY;
}

/* The governor sends a member nothing, so anything to read is a refusal or the end. */
static bool line_is_alive(void) {
  return guarded_is_ours(&line.socket) && !pollyufc_socket_await(line.socket.fd, 0);
}

/* Tries at once the first time, and then ever less often: a governor may refuse us for good. */
static void line_rejoin(int64_t now_ns) {
  RELAXED_STORE(&board->applied_khz, 0);
  if (now_ns < line.retry_ns)
    return;
  line.retry_period_ns =
      pollyufc_clock_earlier(2 * line.retry_period_ns + 10 * POLLYUFC_MS, LONGEST_RETRY_NS);
  line.retry_ns = now_ns + line.retry_period_ns;
  struct pollyufc_error ignored;
  line_join(&ignored);
}

static void line_tend(bool wakes, bool may_join) {
  int64_t now_ns = pollyufc_clock_read_ns(CLOCK_MONOTONIC_COARSE);
  if (line_is_alive()) {
    struct pollyufc_message wake = pollyufc_message_make(&line.target, POLLYUFC_VERB_WAKE);
    if (wakes)
      pollyufc_message_send(line.socket.fd, &wake, -1);
    if (now_ns > line.retry_ns + CHECK_PERIOD_NS)
      line.retry_period_ns = 0;
    RELAXED_STORE(&check_ns, now_ns + CHECK_PERIOD_NS);
    return;
  }
  if (may_join)
    line_rejoin(now_ns);
  RELAXED_STORE(&check_ns, line.retry_ns);
}

/* The slow path of a post: wakes a governor that asked for it, and replaces one that is gone. */
__attribute__((cold, noinline)) static void line_attend(bool may_join) {
  struct host_state host;
  if (!line_lock(&host))
    return;
  bool wakes = atomic_exchange(&board->wants_wake, 0);
  if (line.is_open)
    line_tend(wakes, may_join);
  line_unlock(&host);
}

static struct pollyufc_slot *slot_find(void) {
  for (uint32_t i = 0; i < POLLYUFC_BOARD_SLOTS; i++)
    if (!line.is_taken[i]) {
      line.is_taken[i] = true;
      if (i >= board->slot_count)
        board->slot_count = i + 1;
      return &board->slots[i];
    }
  board->slotless_count++;
  return &spare_slot;
}

/* Gives the calling thread a slot until it ends. */
__attribute__((cold, noinline)) static bool slot_take(void) {
  struct host_state host;
  if (!line_lock(&host))
    return false;
  if (line.is_open) {
    self.slot = slot_find();
    pthread_setspecific(line.slot_key, self.slot);
  }
  line_unlock(&host);
  return self.slot != NULL;
}

/* A thread may end inside a region. */
static void slot_return(void *value) {
  struct pollyufc_slot *slot = value;
  struct host_state host;
  if (!line_lock(&host))
    return;
  if (slot == &spare_slot)
    board->slotless_count--;
  else
    line.is_taken[slot - board->slots] = false;
  slot->cap_khz = 0;
  self.slot = NULL;
  line_unlock(&host);
  if (board->wants_wake)
    line_attend(false);
}

void pollyufc_link_request(uint32_t cap_khz) {
  struct pollyufc_board *shared = atomic_load_explicit(&board, memory_order_acquire);
  if (!shared || (!self.slot && !slot_take()))
    return;
  struct pollyufc_slot *slot = self.slot;
  cap_khz = cap_khz ? cap_khz : POLLYUFC_NO_CAP;
  RELAXED_STORE(&slot->cap_khz, cap_khz);
  RELAXED_STORE(&slot->last_khz, cap_khz);
  RELAXED_STORE(&slot->request_count, RELAXED_LOAD(&slot->request_count) + 1);
  if (RELAXED_LOAD(&shared->wants_wake) ||
      pollyufc_clock_read_ns(CLOCK_MONOTONIC_COARSE) >= RELAXED_LOAD(&check_ns))
    line_attend(true);
}

void pollyufc_link_release(void) {
  if (!self.slot)
    return;
  RELAXED_STORE(&self.slot->cap_khz, 0);
  if (RELAXED_LOAD(&RELAXED_LOAD(&board)->wants_wake))
    line_attend(true);
}

uint32_t pollyufc_link_applied_khz(void) {
  struct pollyufc_board *shared = board;
  return shared ? RELAXED_LOAD(&shared->applied_khz) : 0;
}

enum pollyufc_backend_kind pollyufc_link_backend(void) {
  struct pollyufc_board *shared = board;
  return shared ? RELAXED_LOAD(&shared->backend) : POLLYUFC_BACKEND_AUTO;
}

bool pollyufc_link_next_change(uint32_t *cursor, struct pollyufc_link_change *change) {
  struct pollyufc_board *shared = board;
  uint32_t count = shared ? shared->change_count : 0;
  if (*cursor > count)
    *cursor = 0; /* The board is new, as after a fork. */
  if (*cursor == count)
    return false;
  if (count - *cursor > POLLYUFC_BOARD_CHANGES)
    *cursor = count - POLLYUFC_BOARD_CHANGES;
  uint32_t index = (*cursor)++ % POLLYUFC_BOARD_CHANGES;
  change->time_ns = shared->changes[index].time_ns;
  change->applied_khz = shared->changes[index].applied_khz;
  return true;
}

/* Holding the lock also keeps a child from inheriting the lock of a governor that is starting. */
static void fork_prepare(void) {
  if (!self.is_in_lock)
    pthread_mutex_lock(&lock);
  line.forking_cap_khz = self.slot ? self.slot->cap_khz : 0;
}

static void fork_finish(void) {
  if (!self.is_in_lock)
    pthread_mutex_unlock(&lock);
}

/* The child has one thread, and joins by itself at its first request. */
static void fork_finish_child(void) {
  int error_number = errno;
  guarded_close(&line.socket);
  guarded_close(&line.memory);
  if (board)
    board_map(board, -1);
  memset(line.is_taken, 0, sizeof line.is_taken);
  if (self.slot && line.is_open) {
    self.slot = slot_find();
    self.slot->cap_khz = line.forking_cap_khz;
    pthread_setspecific(line.slot_key, self.slot);
  }
  line.pid = getpid();
  line.retry_ns = line.retry_period_ns = 0;
  if (line.is_open)
    check_ns = 0;
  fork_finish();
  errno = error_number;
}

/* Not at the opening, which a fork in another thread could overlap without running the handlers. */
__attribute__((constructor(101))) static void link_load(void) {
  pthread_atfork(fork_prepare, fork_finish, fork_finish_child);
}

/* Takes back a board that no thread has posted on yet: they wait for the lock to get a slot. */
static bool line_abandon(void) {
  board = NULL;
  guarded_close(&line.socket);
  guarded_close(&line.memory);
  return false;
}

static bool line_open(struct pollyufc_error *error) {
  board = board_map(NULL, -1);
  if (!board)
    return pollyufc_fail(error, "cannot map memory: %s", strerror(errno));
  if (line_join(error) == POLLYUFC_DIAL_FAILED)
    return line_abandon();
  int cause = pthread_key_create(&line.slot_key, slot_return);
  if (cause != 0) {
    pollyufc_fail(error, "cannot follow threads: %s", strerror(cause));
    return line_abandon();
  }
  line.pid = getpid();
  line.is_open = true;
  return true;
}

bool pollyufc_link_is_possible(enum pollyufc_backend_kind kind) {
  struct pollyufc_target target;
  struct pollyufc_error ignored;
  if (!pollyufc_target_init(&target, kind, 0, 0, &ignored))
    return false;
  if (pollyufc_target_probe(&target, &ignored) == POLLYUFC_ACCESS_WRITABLE)
    return true;
  int fd = pollyufc_dial(&target, &ignored);
  if (fd >= 0)
    close(fd);
  return fd != POLLYUFC_DIAL_FAILED;
}

bool pollyufc_link_open(enum pollyufc_backend_kind kind, uint32_t min_khz, uint32_t max_khz,
                        struct pollyufc_error *error) {
  struct host_state host;
  if (board || !line_lock(&host))
    return pollyufc_fail(error, "the link to the governor was opened twice");
  pollyufc_program_find(line.program);
  bool is_open =
      pollyufc_target_init(&line.target, kind, min_khz, max_khz, error) && line_open(error);
  line_unlock(&host);
  return is_open;
}

bool pollyufc_link_blames_folder(enum pollyufc_backend_kind kind, struct pollyufc_error *error) {
  struct pollyufc_target target;
  return pollyufc_target_init(&target, kind, 0, 0, error) &&
         pollyufc_target_probe(&target, error) == POLLYUFC_ACCESS_WRITABLE &&
         !pollyufc_target_check_folder(&target, error);
}

/* A governor that died may have left our cap behind. Its successor starts by restoring. */
static void line_leave(void) {
  board->is_leaving = 1;
  if (!board->was_heeded)
    return;
  struct pollyufc_error ignored;
  if (line_is_alive() || line_join(&ignored) >= 0)
    pollyufc_socket_leave(line.socket.fd, pollyufc_clock_now_ns() + LEAVE_WAIT_NS);
}

/* The priority makes it run after the host's destructors, which may have regions. A child made
 * without fork's handlers shares its parent's board, and must not leave for it. */
__attribute__((destructor(101))) void pollyufc_link_close(void) {
  struct host_state host;
  if (!board || (line.pid && line.pid != getpid()) || !line_lock(&host))
    return;
  if (line.is_open) {
    line.is_open = false;
    check_ns = POLLYUFC_NEVER;
    line_leave();
    guarded_close(&line.socket);
    guarded_close(&line.memory);
    pthread_key_delete(line.slot_key);
  }
  line_unlock(&host);
}
