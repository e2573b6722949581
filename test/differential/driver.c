/* Makes the calls that standard input lists, one to a line, and prints what each left behind.
 *
 *   ENTRY STACK_KIB  COUNT VALUE...  COUNT ARRAY...
 *   ARRAY: KIND BYTES FIRST STRIDE HOST OFFSET
 *
 * An array starts OFFSET bytes into the memory of array HOST: its own, or an earlier one's, which
 * it then overlaps. Memory holds a value of KIND (d, f, or u for bits) at FIRST + k * STRIDE, and
 * ends where no page follows, or for an odd count of pages starts where none precedes. After a
 * crash, a new process makes the remaining calls. */
#include <asm/prctl.h>
#include <dlfcn.h>
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_CALLS = 4096, MAX_LINE = 1024, MAX_VALUES = 32, MAX_ARRAYS = 16 };
enum { PAGE_BYTES = 4096, GUARD_BYTES = 4 << 20, SLOT_BYTES = 64 << 20 };
enum { LIMIT_CPU_SECONDS = 10, LIMIT_WALL_SECONDS = 300 };

struct array {
  char kind, *memory;
  long bytes, first, stride, host, offset;
};

struct call {
  void (*entry)(const long *values, void **arrays, void *result);
  long stack_kib, value_count, values[MAX_VALUES], array_count;
  struct array arrays[MAX_ARRAYS];
  void *addresses[MAX_ARRAYS];
  double result;
  int error;
};

/* What entries call. Being in another file, these add no loop to the code under test. */
const long segment_base = 1 << 20;

void copy_bytes(void *to, const void *from, long bytes) { memcpy(to, from, bytes); }

enum { IN_ORDER, REVERSED, SHUFFLED, ONE_REPEATS, ONE_OVERLAPS, ONE_IS_SHORT };

/* Each entry has `words` pointers. Of three, the second is to the row's end, as in a vector. */
void *point_at_rows(char *first, long cell_bytes, long length, long count, long words, long order) {
  char **rows = (char **)calloc(count * words + 1, sizeof *rows);
  for (long i = 0; i < count; i++) {
    long place = order == REVERSED ? count - 1 - i : order == SHUFFLED ? i * 1000003 % count : i;
    long cell = place * length;
    if (i > 0 && i == count / 2)
      cell -= order == ONE_REPEATS ? i * length : order == ONE_OVERLAPS ? length / 2 : 0;
    rows[i * words] = first + cell * cell_bytes;
    if (words > 1)
      rows[i * words + 1] =
          rows[i * words] + (length - (order == ONE_IS_SHORT && i == count / 2)) * cell_bytes;
  }
  return (void *)rows;
}

/* In the runtime's place, runs every probe of data, all over its loops and past their ends. The
 * picks are those of client/sampler.h. */
uint32_t pollyufc_sample(void *sampler, int64_t *picks, uint32_t step) {
  enum { PROBES = 300, LEVELS = 6, PICK_BITS = 17, WHOLE = 1 << (PICK_BITS - 1) };
  (void)sampler;
  for (uint32_t level = 0; level < LEVELS; level++) {
    uint32_t bits = (step * LEVELS + level) * 2654435761U;
    int64_t fraction = bits >> 30 == 0 ? bits % 2 * WHOLE : (bits >> 8) % WHOLE;
    picks[level] = ((int64_t)(bits >> 24 & 3) - 1) * (1 << PICK_BITS) + fraction;
  }
  return step < PROBES ? step + 1 : 0;
}

static long next_number(void) { return (long)strtoul(strtok(NULL, " "), NULL, 10); }

static struct call parse(char *line) {
  struct call call = {0};
  call.entry = (void (*)(const long *, void **, void *))dlsym(RTLD_DEFAULT, strtok(line, " "));
  call.stack_kib = next_number();
  call.value_count = next_number();
  for (long i = 0; i < call.value_count; i++)
    call.values[i] = next_number();
  call.array_count = next_number();
  for (struct array *array = call.arrays; array < call.arrays + call.array_count; array++) {
    array->kind = *strtok(NULL, " ");
    array->bytes = next_number();
    array->first = next_number();
    array->stride = next_number();
    array->host = next_number();
    array->offset = next_number();
  }
  return call;
}

static long value_bytes(const struct array *array) { return array->kind == 'f' ? 4 : 8; }

/* Calls share their memory, since fresh pages would cost more than the nests. */
static char *place(long slot, long bytes) {
  static char *slots[MAX_ARRAYS];
  if (!slots[slot]) {
    char *pages =
        mmap(NULL, SLOT_BYTES + 2L * GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages + GUARD_BYTES, SLOT_BYTES, PROT_READ | PROT_WRITE))
      abort();
    slots[slot] = pages + GUARD_BYTES;
  }
  char *memory = slots[slot] + (bytes / PAGE_BYTES % 2 ? 0 : SLOT_BYTES - bytes);
  return memset(memory, 0, bytes);
}

/* Reals lie in [-1, 1) and use every bit, so that any change of rounding shows. */
static void fill(const struct array *array, uint64_t state) {
  for (long at = array->first; at + value_bytes(array) <= array->bytes; at += array->stride) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    double wide = (double)(int64_t)state * 0x1p-63;
    float narrow = (float)wide;
    uint64_t bits = state ^ state >> 32;
    if (array->kind == 'd')
      memcpy(array->memory + at, &wide, sizeof wide);
    else if (array->kind == 'f')
      memcpy(array->memory + at, &narrow, sizeof narrow);
    else
      memcpy(array->memory + at, &bits, sizeof bits);
  }
}

/* LLVM does not promise which NaN an operation gives, so all count as one. */
static uint64_t digest(const struct array *array) {
  for (long at = array->first; at + value_bytes(array) <= array->bytes; at += array->stride) {
    double wide = 0;
    float narrow = 0;
    if (array->kind == 'd')
      memcpy(&wide, array->memory + at, sizeof wide);
    else if (array->kind == 'f')
      memcpy(&narrow, array->memory + at, sizeof narrow);
    if (isnan(wide) || isnan(narrow))
      memset(array->memory + at, 0xff, value_bytes(array));
  }
  uint64_t hash = 0;
  for (long at = 0; at < array->bytes; at += sizeof hash) {
    uint64_t word = 0;
    memcpy(&word, array->memory + at, sizeof word);
    hash = (hash ^ hash >> 29 ^ word) * 0x9e3779b97f4a7c15U;
  }
  return hash;
}

static void *enter(void *argument) {
  struct call *call = argument;
  syscall(SYS_arch_prctl, ARCH_SET_GS, segment_base);
  errno = 0;
  call->entry(call->values, call->addresses, &call->result);
  call->error = errno;
  return NULL;
}

static void enter_on_small_stack(struct call *call) {
  pthread_attr_t attributes;
  pthread_t thread;
  if (pthread_attr_init(&attributes) ||
      pthread_attr_setstacksize(&attributes, call->stack_kib << 10) ||
      pthread_attr_setguardsize(&attributes, GUARD_BYTES) ||
      pthread_create(&thread, &attributes, enter, call) || pthread_join(thread, NULL))
    abort();
}

static void run(char *line) {
  struct call call = parse(line);
  setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = LIMIT_CPU_SECONDS}, NULL);
  alarm(LIMIT_WALL_SECONDS);
  for (long i = 0; i < call.array_count; i++) {
    if (call.arrays[i].host == i) {
      call.arrays[i].memory = place(i, call.arrays[i].bytes);
      fill(&call.arrays[i], i + 1);
    }
    call.addresses[i] = call.arrays[call.arrays[i].host].memory + call.arrays[i].offset;
  }
  if (call.stack_kib)
    enter_on_small_stack(&call);
  else
    enter(&call);
  printf("result=%a errno=%d arrays=", isnan(call.result) ? NAN : call.result, call.error);
  for (long i = 0; i < call.array_count; i++)
    if (call.arrays[i].host == i)
      printf("%016lx,", digest(&call.arrays[i]));
}

static void end_line(void) {
  if (puts("") < 0 || fflush(stdout))
    abort();
}

int main(void) {
  static char lines[MAX_CALLS][MAX_LINE];
  long count = 0;
  while (count < MAX_CALLS && fgets(lines[count], MAX_LINE, stdin))
    count++;
  long *next = mmap(NULL, sizeof *next, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  for (int status = 0; *next < count; ++*next) {
    if (fork() == 0) {
      /* What OpenMP's start leaves in errno depends on the files that dead processes left. */
      int (*count_threads)(void) = dlsym(RTLD_DEFAULT, "omp_get_max_threads");
      if (count_threads)
        count_threads();
      for (; *next < count; ++*next) {
        run(lines[*next]);
        end_line();
      }
      exit(EXIT_SUCCESS);
    }
    if (wait(&status) < 0 || *next == count)
      break;
    printf("%s=%d", WIFSIGNALED(status) ? "signal" : "exit",
           WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
    end_line();
  }
}
