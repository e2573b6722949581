/* The subcommands of `pollyufc`. Each takes its own name as argv[0] and returns the exit status. */
#ifndef POLLYUFC_TOOL_COMMANDS_H
#define POLLYUFC_TOOL_COMMANDS_H

enum { POLLYUFC_EXIT_FAILURE = 1, POLLYUFC_EXIT_USAGE = 2 };

/* argv[0] is "cc", "c++" or "fc". */
int pollyufc_compile_main(int argc, char **argv);
/* One of those or "scan-deps" if the program was started as a one-word wrapper, else NULL. */
const char *pollyufc_wrapper_started(void);
/* argv[0] is that answer. */
int pollyufc_wrapper_main(int argc, char **argv);
int pollyufc_doctor_main(int argc, char **argv);
int pollyufc_calibrate_main(int argc, char **argv);
int pollyufc_run_main(int argc, char **argv);
int pollyufc_sweep_main(int argc, char **argv);
int pollyufc_governor_main(int argc, char **argv); /* argv[0] is "serve" or "restore". */
int pollyufc_status_main(int argc, char **argv);
int pollyufc_pause_main(int argc, char **argv);
int pollyufc_resume_main(int argc, char **argv);
int pollyufc_report_main(int argc, char **argv);
int pollyufc_prove_main(int argc, char **argv);
int pollyufc_bench_main(int argc, char **argv);

#endif
