/* slowed phases|loop MILLISECONDS COUNT NOISE LOSS...
 *
 * Work that no model fits, and that slows down with the limit of its mock: by LOSS at 1.2 GHz. It
 * runs COUNT times for MILLISECONDS, as a phase for each LOSS or as one loop. For each, it prints
 * the limit that it mostly had in the last fifth of the run. Then comes the run's slowdown.
 *
 * It sleeps, by a bare system call that is not taken for a wait, so a busy machine changes little.
 */
#include "watch.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LOWEST_KHZ = 1200000, TOP_KHZ = 2700000, STEP_KHZ = 100000, PHASES = 3 };

struct phase {
  double loss;
  double seconds[TOP_KHZ / STEP_KHZ + 1];
};

static int limit_file;
static double plain_seconds, slowed_seconds;

__attribute__((always_inline)) static inline void phase_work(struct phase *phase, double seconds) {
  static long khz = TOP_KHZ;
  double start = seconds_now(), last = start;
  plain_seconds += seconds;
  while (seconds > 0) {
    char line[16] = "";
    if (pread(limit_file, line, sizeof line - 1, 0) > 7)
      khz = strtol(line, NULL, 10);
    double ratio =
        1 + phase->loss * ((double)TOP_KHZ / khz - 1) / ((double)TOP_KHZ / LOWEST_KHZ - 1);
    double step = seconds * ratio < 2e-3 ? seconds * ratio : 2e-3;
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = (long)(step * 1e9)}, NULL);
    double now = seconds_now();
    seconds -= (now - last) / ratio;
    phase->seconds[khz / STEP_KHZ] += now - last;
    last = now;
  }
  plain_seconds -= seconds;
  slowed_seconds += last - start;
}

__attribute__((noinline)) void first(struct phase *phase, double seconds) {
  phase_work(phase, seconds);
}
__attribute__((noinline)) void second(struct phase *phase, double seconds) {
  phase_work(phase, seconds);
}
__attribute__((noinline)) void third(struct phase *phase, double seconds) {
  phase_work(phase, seconds);
}

int main(int argc, char **argv) {
  static struct phase phases[PHASES];
  int is_loop = !strcmp(argv[1], "loop"), count = (int)strtol(argv[3], NULL, 10),
      phase_count = argc - 5;
  double seconds = strtod(argv[2], NULL) / 1000, noise = strtod(argv[4], NULL);
  limit_file = open(getenv("LIMIT_FILE"), O_RDONLY);
  srand48(getpid());
  for (int i = 0; i < phase_count; i++)
    phases[i].loss = strtod(argv[5 + i], NULL);
  for (int step = 0; step < count; step++) {
    for (int i = 0; step == count * 4 / 5 && i < phase_count; i++)
      memset(phases[i].seconds, 0, sizeof phases[i].seconds);
    if (is_loop)
      phase_work(&phases[0], seconds * (1 + noise * (2 * drand48() - 1)));
    else
      first(&phases[0], seconds * (1 + noise * (2 * drand48() - 1)));
    if (phase_count > 1)
      second(&phases[1], seconds * (1 + noise * (2 * drand48() - 1)));
    if (phase_count > 2)
      third(&phases[2], seconds * (1 + noise * (2 * drand48() - 1)));
  }
  for (int i = 0; i < phase_count; i++) {
    int most = 0;
    for (int point = 0; point <= TOP_KHZ / STEP_KHZ; point++)
      most = phases[i].seconds[point] > phases[i].seconds[most] ? point : most;
    printf("limit %d\n", most * STEP_KHZ);
  }
  printf("slowdown %.2f%%\n", 100 * (slowed_seconds / plain_seconds - 1));
  return 0;
}
