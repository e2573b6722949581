/* Picks a subcommand by the first argument or, for the one-word wrappers, by the program's name. */
#include "tool/commands.h"

#include <stdio.h>
#include <string.h>

static const struct command {
  const char *name;
  int (*main)(int argc, char **argv);
  const char *help;
} commands[] = {
    {"cc", pollyufc_compile_main, "Run clang with the plugin and the runtime"},
    {"c++", pollyufc_compile_main, "The same for clang++"},
    {"fc", pollyufc_compile_main, "The same for flang"},
    {"doctor", pollyufc_doctor_main, "Say what this machine allows, and the next steps"},
    {"calibrate", pollyufc_calibrate_main, "Write a profile of this machine"},
    {"run", pollyufc_run_main, "Measure a program beside the predictions"},
    {"sweep", pollyufc_sweep_main, "Measure a program at each uncore frequency"},
    {"prove", pollyufc_prove_main, "Measure what capping saves on this machine"},
    {"report", pollyufc_report_main, "Turn reports, traces, sweeps and results into one page"},
    {"bench", pollyufc_bench_main, "Compare optimizers on a suite of kernels"},
    {"serve", pollyufc_governor_main, "Run the governor"},
    {"status", pollyufc_status_main, "Show the governor's domains and clients"},
    {"pause", pollyufc_pause_main, "Restore the limits and stop capping"},
    {"resume", pollyufc_resume_main, "Cap again after a pause"},
    {"restore", pollyufc_governor_main, "Put back the limits that a dead governor left"},
};
enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

static const struct command *command_find(const char *name) {
  for (size_t i = 0; i < COMMAND_COUNT; i++)
    if (strcmp(commands[i].name, name) == 0)
      return &commands[i];
  return NULL;
}

static void usage_print(FILE *out) {
  fputs("Usage: pollyufc COMMAND [ARGUMENT...]\n\n", out);
  for (size_t i = 0; i < COMMAND_COUNT; i++)
    fprintf(out, "  %-10s %s\n", commands[i].name, commands[i].help);
  fputs("\nEach command has --help.\n", out);
}

int main(int argc, char **argv) {
  const char *wrapper = pollyufc_wrapper_started();
  if (wrapper) {
    argv[0] = (char *)wrapper;
    return pollyufc_wrapper_main(argc, argv);
  }
  if (argc < 2) {
    usage_print(stderr);
    return POLLYUFC_EXIT_USAGE;
  }
  if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
    usage_print(stdout);
    return 0;
  }
  if (strcmp(argv[1], "--version") == 0) {
    puts("pollyufc " POLLYUFC_VERSION);
    return 0;
  }
  const struct command *command = command_find(argv[1]);
  if (!command) {
    fprintf(stderr, "pollyufc: unknown command '%s'\n\n", argv[1]);
    usage_print(stderr);
    return POLLYUFC_EXIT_USAGE;
  }
  return command->main(argc - 1, argv + 1);
}
