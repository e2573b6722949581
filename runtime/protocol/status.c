#include "protocol/status.h"

static const struct {
  const char *name;
  const char *text;
} verdicts[POLLYUFC_VERDICT_COUNT] = {
    [POLLYUFC_VERDICT_IDLE] = {"idle", "nobody asks for a cap"},
    [POLLYUFC_VERDICT_GRANTED] = {"granted", "at the highest request, within floor and limit"},
    [POLLYUFC_VERDICT_NEEDED] = {"needed", "a process needs the full frequency"},
    [POLLYUFC_VERDICT_UNCOVERED] = {"uncovered", "the asking jobs' cpusets do not cover it"},
    [POLLYUFC_VERDICT_PAUSED] = {"paused", "the governor is paused"},
    [POLLYUFC_VERDICT_OBSERVED] = {"observed", "the governor only observes"},
    [POLLYUFC_VERDICT_SKIPPED] = {"skipped", "the settings leave it alone"},
    [POLLYUFC_VERDICT_FAILED] = {"failed", "its limit cannot be set"},
    [POLLYUFC_VERDICT_CROWDED] = {"uncovered", "other processes are busy on the asking jobs' CPUs"},
    [POLLYUFC_VERDICT_REMOTE] = {"uncovered", "a job on another socket uses its memory"},
};

const char *pollyufc_verdict_name(enum pollyufc_verdict verdict) {
  return (unsigned)verdict < POLLYUFC_VERDICT_COUNT ? verdicts[verdict].name : "unknown";
}

const char *pollyufc_verdict_text(enum pollyufc_verdict verdict) {
  return (unsigned)verdict < POLLYUFC_VERDICT_COUNT ? verdicts[verdict].text : "unknown";
}

const char *pollyufc_activity_name(enum pollyufc_activity activity) {
  static const char *const names[POLLYUFC_ACTIVITY_COUNT] = {
      [POLLYUFC_ACTIVITY_RUNNING] = "running",     [POLLYUFC_ACTIVITY_BLOCKED] = "blocked",
      [POLLYUFC_ACTIVITY_IN_REGION] = "in-region", [POLLYUFC_ACTIVITY_HOLDING] = "holding",
      [POLLYUFC_ACTIVITY_STOPPED] = "stopped",     [POLLYUFC_ACTIVITY_WAITING] = "waiting",
  };
  return (unsigned)activity < POLLYUFC_ACTIVITY_COUNT ? names[activity] : "unknown";
}
