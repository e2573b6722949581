/* life STEP...: takes each step in turn, as programs do around their regions. */
#include <pollyufc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void *region_run(void *name) {
  pollyufc_region_end(pollyufc_region_begin(name, 1e12, 0, 1));
  return NULL;
}

static int threads_run(long count) {
  pthread_t thread;
  for (; count > 0; count--)
    if (pthread_create(&thread, NULL, region_run, "thread") || pthread_join(thread, NULL))
      return 1;
  return 0;
}

/* Prints the stack that regions take, on a thread whose stack was filled beforehand. */
static void *stack_measure(void *stack) {
  for (int i = 0; i < 2000; i++)
    region_run("deep");
  char *deepest = stack;
  while (*deepest == 'x')
    deepest++;
  printf("stack %ld\n", (char *)__builtin_frame_address(0) - deepest);
  return NULL;
}

static int stack_step(void) {
  static _Alignas(4096) char stack[1 << 20];
  memset(stack, 'x', sizeof stack);
  pthread_attr_t attributes;
  pthread_t thread;
  return pthread_attr_init(&attributes) ||
         pthread_attr_setstack(&attributes, stack, sizeof stack) ||
         pthread_create(&thread, &attributes, stack_measure, stack) || pthread_join(thread, NULL);
}

static int bare_child_run(char *name) {
  int status = 1;
  if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0)
    exit(region_run(name) != NULL);
  wait(&status);
  return status;
}

static int step_take(char **step) {
  char *value = strchr(*step, '=') + 1;
  switch (**step) {
  case 'c': /* cd=FOLDER */
    return chdir(value);
  case 'd': /* descriptor= */
    return printf("descriptor %d\n", dup(0)) < 0;
  case 'e': /* exec=PROGRAM, with the remaining steps */
    return execv(value, step);
  case 'F': /* Fork=NAME: a region in a child that skips fork's handlers */
    return bare_child_run(value);
  case 'n': /* no-environment= */
    return clearenv();
  case 'P': /* POLLYUFC_NAME=VALUE */
    return putenv(*step);
  case 'r': /* region=NAME */
    return region_run(value) != NULL;
  case 's': /* stack= */
    return stack_step();
  case 't': /* threads=COUNT */
    return threads_run(strtol(value, NULL, 10));
  default:                /* !=COMMAND */
    return system(value); /* NOLINT(bugprone-command-processor): as programs do. */
  }
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++)
    if (step_take(&argv[i]))
      return 1;
  return 0;
}
