/* pollyufc status */
#include "governor/inspect.h"
#include "governor/pause.h"
#include "protocol/control.h"
#include "tool/commands.h"
#include "tool/govern/options.h"
#include "tool/support/units.h"

enum { STATUS_FORMAT = 1 };

/* The governor's status or, where none runs, what can be told without one. */
struct view {
  bool is_running;
  bool needs_restore;
  struct pollyufc_error absence; /* Why there is no domain to show. */
  struct pollyufc_status status;
};

static void view_read_unattended(struct view *view, const struct pollyufc_endpoint *endpoint) {
  view->status.pause_count = pollyufc_pause_find(endpoint);
  view->needs_restore = pollyufc_device_has_journal(endpoint);
  view->status.backend = endpoint->kind;
  if (endpoint->kind != POLLYUFC_BACKEND_SIMULATE &&
      pollyufc_device_read(endpoint, &view->status, &view->absence))
    view->absence.message[0] = '\0';
}

static unsigned listed_client_count(const struct pollyufc_status *status) {
  return MIN(status->client_count, (unsigned)POLLYUFC_MAX_LISTED_CLIENTS);
}

static json_t *khz_json(uint32_t khz) {
  return khz && khz != POLLYUFC_NO_CAP ? json_integer(khz) : json_null();
}

static json_t *domain_json(const struct pollyufc_domain_status *domain, bool is_running) {
  json_t *json =
      json_pack("{so so so}", "name", pollyufc_json_text(domain->name), "min_khz",
                khz_json(domain->current.min_khz), "max_khz", khz_json(domain->current.max_khz));
  if (is_running)
    json_object_update_new(
        json, json_pack("{so so so so ss so sI}", "found_min_khz", khz_json(domain->found.min_khz),
                        "found_max_khz", khz_json(domain->found.max_khz), "floor_khz",
                        khz_json(domain->floor_khz), "wanted_khz", khz_json(domain->wanted_khz),
                        "state", pollyufc_verdict_name(domain->verdict), "problem",
                        pollyufc_json_text(*domain->problem ? domain->problem : NULL), "changes",
                        (json_int_t)domain->change_count));
  return json;
}

static json_t *client_json(const struct pollyufc_client_status *client) {
  return json_pack("{so sI ss so sb}", "pid", client->pid ? json_integer(client->pid) : json_null(),
                   "uid", (json_int_t)client->uid, "activity",
                   pollyufc_activity_name(client->activity), "cap_khz",
                   khz_json(client->request_khz), "needs_full_frequency",
                   client->request_khz == POLLYUFC_NO_CAP);
}

static json_t *view_json(const struct view *view) {
  const struct pollyufc_status *status = &view->status;
  json_t *domains = json_array(), *clients = json_array();
  for (unsigned i = 0; i < status->domain_count; i++)
    json_array_append_new(domains, domain_json(&status->domains[i], view->is_running));
  for (unsigned i = 0; i < listed_client_count(status); i++)
    json_array_append_new(clients, client_json(&status->clients[i]));
  json_t *json =
      json_pack("{si ss sb ss sb sb}", "format", STATUS_FORMAT, "kind", "status", "running",
                view->is_running, "backend", pollyufc_backend_kind_name(status->backend), "paused",
                status->pause_count > 0, "needs_restore", view->needs_restore);
  if (view->is_running)
    json_object_update_new(json, json_pack("{si sb sb si si sI}", "pid", status->pid, "on_demand",
                                           status->is_on_demand, "observe_only",
                                           status->is_observing, "hold_ms", status->hold_ms,
                                           "max_changes_per_second", status->max_changes_per_second,
                                           "dropped", (json_int_t)status->dropped_count));
  json_object_update_new(json, json_pack("{so si so}", "domains", domains, "client_count",
                                         status->client_count, "clients", clients));
  return json;
}

static struct pollyufc_label khz_label(uint32_t khz) {
  if (khz == POLLYUFC_NO_CAP)
    return (struct pollyufc_label){"no cap"};
  return khz ? pollyufc_frequency(khz) : (struct pollyufc_label){"-"};
}

static void domains_print(const struct pollyufc_status *status) {
  printf("\n%-18s %9s %9s %9s %9s %8s  %s\n", "Domain", "Limit", "Found", "Floor", "Wanted",
         "Changes", "State");
  for (unsigned i = 0; i < status->domain_count; i++) {
    const struct pollyufc_domain_status *domain = &status->domains[i];
    printf("%-18s %9s %9s %9s %9s %8llu  %s: %s\n", domain->name,
           khz_label(domain->current.max_khz).text, khz_label(domain->found.max_khz).text,
           khz_label(domain->floor_khz).text, khz_label(domain->wanted_khz).text,
           (unsigned long long)domain->change_count, pollyufc_verdict_name(domain->verdict),
           *domain->problem ? domain->problem : pollyufc_verdict_text(domain->verdict));
  }
}

static void clients_print(const struct pollyufc_status *status) {
  if (status->client_count == 0)
    puts("\nNo clients.");
  else
    printf("\n%8s %8s  %-10s %s\n", "Process", "User", "Activity", "Request");
  for (unsigned i = 0; i < listed_client_count(status); i++) {
    const struct pollyufc_client_status *client = &status->clients[i];
    g_autofree char *pid = client->pid ? g_strdup_printf("%d", client->pid) : g_strdup("-");
    printf("%8s %8u  %-10s %s\n", pid, client->uid, pollyufc_activity_name(client->activity),
           khz_label(client->request_khz).text);
  }
  if (status->client_count > listed_client_count(status))
    printf("and %u more\n", status->client_count - listed_client_count(status));
  if (status->dropped_count)
    printf("Connections dropped: %u\n", status->dropped_count);
}

static void governor_print(const struct pollyufc_status *status) {
  printf("Governor: process %d, back end %s%s%s%s\n", status->pid,
         pollyufc_backend_kind_name(status->backend),
         status->is_on_demand ? ", started on demand" : "", status->pause_count ? ", paused" : "",
         status->is_observing ? ", observing only" : "");
  domains_print(status);
  clients_print(status);
}

static void absence_print(const struct view *view) {
  printf("No governor is running%s.\n", view->status.pause_count ? "; the next starts paused" : "");
  if (view->needs_restore)
    puts("The last one died with a cap in force: run `pollyufc restore`.");
  if (*view->absence.message)
    puts(view->absence.message);
  for (unsigned i = 0; i < view->status.domain_count; i++) {
    const struct pollyufc_domain_status *domain = &view->status.domains[i];
    printf("%-18s %s to %s\n", domain->name, khz_label(domain->current.min_khz).text,
           khz_label(domain->current.max_khz).text);
  }
}

int pollyufc_status_main(int argc, char **argv) {
  gboolean is_json = FALSE;
  const GOptionEntry options[] = {{"json", 0, 0, G_OPTION_ARG_NONE, &is_json, "Print JSON", NULL},
                                  G_OPTION_ENTRY_NULL};
  struct pollyufc_endpoint endpoint;
  int status = pollyufc_govern_options_parse(
      "Shows the governor's domains and clients, and why each domain has its limit. Exits with 1\n"
      "if the governor does not answer, or died with a cap in force.",
      options, argc, argv, &endpoint);
  if (status != 0)
    return status;
  struct view view = {0};
  struct pollyufc_error error;
  struct pollyufc_control *control = pollyufc_control_open(endpoint.kind, &error);
  view.is_running = control != NULL;
  bool is_mute = control && !pollyufc_control_status(control, &view.status, &error);
  pollyufc_control_close(control);
  if (is_mute)
    return pollyufc_complain("%s", error.message);
  if (!view.is_running)
    view_read_unattended(&view, &endpoint);
  if (is_json)
    status = pollyufc_json_print(view_json(&view));
  else if (view.is_running)
    governor_print(&view.status);
  else
    absence_print(&view);
  return view.needs_restore ? POLLYUFC_EXIT_FAILURE : status;
}
