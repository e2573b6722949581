/* The input is a script for a few hostile clients of a real governor, over real sockets, on the
 * simulated device. Whatever they send or post, the limit stays between the floor and the one
 * found, and is back once they have gone. Nor may the governor keep any of their descriptors. */
#include "fuzz.h"
#include "governor/governor.h"
#include "protocol/connect.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MIN_KHZ = 800000, FLOOR_KHZ = 1100000, MAX_KHZ = 2400000, CLIENT_COUNT = 4, MAX_STEPS = 96 };

static const struct pollyufc_endpoint endpoint = {
    .kind = POLLYUFC_BACKEND_SIMULATE, .min_khz = MIN_KHZ, .max_khz = MAX_KHZ, .root = "/dev/null"};

/* Without a folder, a pause cannot be stored, and holds all the same. */
static const struct pollyufc_state_dir dir = {.folder = "", .folder_fd = -1};

static struct pollyufc_governor governor;
static int64_t now_ns;
static bool has_operator;
static int stranger_fd; /* Neither memory nor a socket. */

static struct client {
  int fd;
  int memory_fd;
  struct pollyufc_request_table *table;
} clients[CLIENT_COUNT];

static void client_close(struct client *client) {
  if (client->fd >= 0)
    close(client->fd);
  if (client->memory_fd >= 0)
    close(client->memory_fd);
  if (client->table)
    munmap(client->table, sizeof *client->table);
  *client = (struct client){-1, -1, NULL};
}

/* The bits of `traits` make it an operator, invisible, and give it a request table that is no good.
 */
static void client_connect(struct client *client, uint8_t traits) {
  client_close(client);
  int ends[2];
  expect(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends) == 0, "a socket");
  client->fd = ends[0];
  pollyufc_governor_admit(&governor, ends[1], now_ns);
  struct pollyufc_session *session = governor.sessions[governor.session_count - 1];
  has_operator |= traits & 1;
  session->uid += !(traits & 1);
  session->pid = traits & 2 ? 0 : session->pid;
  client->memory_fd = memfd_create("request table", MFD_ALLOW_SEALING);
  off_t size = traits & 4 ? 4096 : sizeof *client->table;
  expect(ftruncate(client->memory_fd, size) == 0, "a request table");
  fcntl(client->memory_fd, F_ADD_SEALS, traits & 8 ? F_SEAL_GROW : F_SEAL_SHRINK);
  if (!(traits & 4))
    client->table = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, client->memory_fd, 0);
}

static void client_send_message(const struct client *client, struct input *input) {
  uint8_t verb = input_byte(input), traits = input_byte(input);
  struct pollyufc_message message = pollyufc_message_make(&endpoint, verb % 16);
  message.backend = traits % 8;
  message.hold_khz = input_word(input);
  int passed_fds[] = {-1, client->memory_fd, client->fd, stranger_fd};
  pollyufc_message_send(client->fd, &message, passed_fds[traits / 8 % 4]);
}

static void client_send_bytes(const struct client *client, struct input *input) {
  uint8_t bytes[64];
  size_t count = input_byte(input) % sizeof bytes;
  input_take(input, bytes, count);
  send(client->fd, bytes, count, MSG_NOSIGNAL);
}

/* Writes a word anywhere in the request table's head or its first slots. */
static void client_scribble(const struct client *client, struct input *input) {
  uint8_t where = input_byte(input);
  uint32_t word = input_word(input);
  char *start = where & 128 ? (char *)client->table->slots : (char *)client->table;
  memcpy(start + sizeof word * (where % 128), &word, sizeof word);
}

static void governor_turn(int64_t elapsed_ns) {
  now_ns += elapsed_ns;
  struct epoll_event events[2 * CLIENT_COUNT];
  int count = epoll_wait(governor.epoll_fd, events, 2 * CLIENT_COUNT, 0);
  for (int i = 0; i < count; i++)
    pollyufc_governor_serve(&governor, events[i].data.ptr, now_ns);
  pollyufc_governor_step(&governor, now_ns);
  struct pollyufc_limits limits = governor.actuator.backend.domains[0].last_written;
  expect(limits.max_khz >= FLOOR_KHZ && limits.max_khz <= MAX_KHZ, "a limit within its bounds");
  expect(limits.min_khz >= MIN_KHZ && limits.min_khz <= limits.max_khz, "a sound minimum");
  expect(has_operator || (limits.min_khz == MIN_KHZ && !governor.pause_count),
         "only an operator to pin or pause");
}

static void step_run(struct input *input) {
  uint8_t step = input_byte(input);
  struct client *client = &clients[step / 8 % CLIENT_COUNT];
  if (step % 8 == 0)
    client_connect(client, input_byte(input));
  else if (step % 8 == 1)
    client_send_message(client, input);
  else if (step % 8 == 2)
    client_send_bytes(client, input);
  else if (step % 8 == 3 && client->table)
    client_scribble(client, input);
  else if (step % 8 == 4)
    client_close(client);
  else if (step % 8 == 5)
    governor_turn(input_byte(input) * 40 * POLLYUFC_MS);
  else
    for (unsigned i = 0; i <= step / 32; i++)
      governor_turn(POLLYUFC_SAMPLE_PERIOD_NS);
}

/* Counts among the lowest numbers, which are all that a script can use. */
static unsigned descriptor_count(void) {
  unsigned count = 0;
  for (int fd = 0; fd < 32; fd++)
    count += fcntl(fd, F_GETFD) >= 0;
  return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
  setenv("POLLYUFC_SYSFS_ROOT", endpoint.root, 1);
  unsigned descriptors_before = descriptor_count();
  memset(&governor, 0, sizeof governor);
  governor.endpoint = &endpoint;
  governor.dir = &dir;
  governor.config = pollyufc_config_default();
  governor.config.lowest_cap_khz = FLOOR_KHZ;
  governor.epoll_fd = epoll_create1(0);
  stranger_fd = open("/dev/null", O_RDONLY);
  struct pollyufc_error error;
  pollyufc_actuator_init(&governor.actuator, &dir, &governor.config);
  expect(pollyufc_actuator_discover(&governor.actuator, endpoint.kind, endpoint.root,
                                    (struct pollyufc_limits){MIN_KHZ, MAX_KHZ}, &error),
         "a device");
  now_ns = POLLYUFC_SECOND;
  has_operator = false;
  for (unsigned i = 0; i < CLIENT_COUNT; i++)
    clients[i] = (struct client){-1, -1, NULL};

  struct input input = {bytes, count};
  for (unsigned i = 0; i < MAX_STEPS && input.count > 0; i++)
    step_run(&input);
  for (unsigned i = 0; i < CLIENT_COUNT; i++)
    client_close(&clients[i]);
  for (unsigned i = 0; i < 2 * MAX_STEPS && governor.session_count > 0; i++)
    governor_turn(POLLYUFC_SAMPLE_PERIOD_NS);

  struct pollyufc_limits limits = governor.actuator.backend.domains[0].last_written;
  expect(governor.session_count == 0, "every session to end");
  expect(limits.min_khz == MIN_KHZ && limits.max_khz == MAX_KHZ, "the limits to be back");
  expect(pollyufc_governor_stop(&governor), "an empty journal");
  close(governor.epoll_fd);
  close(stranger_fd);
  for (unsigned i = 0; i < 10000 && descriptor_count() > descriptors_before; i++)
    pollyufc_clock_sleep(POLLYUFC_MS); /* Some are closed by a thread. */
  expect(descriptor_count() == descriptors_before, "no descriptor to be kept");
  return 0;
}
