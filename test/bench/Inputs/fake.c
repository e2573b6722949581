/* Prints three numbers, and misbehaves as its macros say. Each run adds a line to the file $LOG. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef ERROR
#define ERROR 0
#endif
#ifndef SECONDS
#define SECONDS 1
#endif

/* Returns the number of runs so far, this one included. */
static int run_log(const char *program) {
  FILE *log = getenv("LOG") ? fopen(getenv("LOG"), "a+") : NULL;
  if (!log)
    return 0;
  fprintf(log, "%s\n", program);
  fseek(log, 0, SEEK_SET);
  int count = 0;
  for (char line[4096]; fgets(line, sizeof line, log);)
    count++;
  fclose(log);
  return count;
}

int main(int argc, char **argv) {
  int run = run_log(argv[0]);
  if (getenv("INTERRUPT_AT") && run == strtol(getenv("INTERRUPT_AT"), NULL, 10)) {
    kill(getppid(), SIGTERM);
    pause();
  }
#ifdef CRASH
  fputs("error: out of luck\n", stderr);
  raise(SIGKILL);
#endif
  double last = 3 + ERROR;
#ifdef UNSTEADY
  last += access("ran", F_OK) == 0;
  FILE *mark = fopen("ran", "w");
  if (mark)
    fclose(mark);
#endif
  if (argc > 1 && strcmp(argv[1], "--dump") == 0)
    printf("1\n2\n%.17g\n", last);
  else
    printf("digest=%a\n", last);
  fprintf(stderr, "seconds=%g cpu_seconds=%g\n", (double)SECONDS, SECONDS / 10.0);
  return 0;
}
