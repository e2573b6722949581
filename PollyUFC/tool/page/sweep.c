/* Reads the sweeps of a CSV file. */
#include "tool/page/document.h"

#include "tool/formats/sweep.h"
#include "tool/page/schema.h"
#include "tool/support/cli.h"

static json_t *points_make(const struct pollyufc_sweep *sweep) {
  json_t *points = json_array();
  for (unsigned i = 0; i < sweep->count; i++) {
    json_t *point = json_object();
    pollyufc_figure_set(point, "uncore_khz", sweep->points[i].uncore_khz);
    pollyufc_figure_set(point, "seconds", sweep->points[i].seconds);
    pollyufc_figure_set(point, "joules", sweep->points[i].joules);
    json_array_append_new(points, point);
  }
  return points;
}

static void item_add_best(json_t *item, const struct pollyufc_sweep *sweep) {
  json_object_update_new(item, json_pack("{ss sb}", "objective",
                                         pollyufc_objective_name(sweep->policy.objective),
                                         "default_policy", !sweep->has_policy));
  pollyufc_figure_set(item, "max_slowdown_percent", sweep->policy.max_slowdown_percent);
  const struct pollyufc_sweep_point *best = pollyufc_sweep_find_best(sweep, &sweep->policy);
  if (best)
    pollyufc_figure_set(item, "best_khz", best->uncore_khz);
}

bool pollyufc_document_add_sweep(struct pollyufc_document *document, const char *path,
                                 struct pollyufc_error *error) {
  g_autoptr(GPtrArray) sweeps = pollyufc_sweeps_read(path, error);
  for (unsigned i = 0; sweeps && i < sweeps->len; i++) {
    const struct pollyufc_sweep *sweep = sweeps->pdata[i];
    json_t *item =
        json_pack("{so so ss so}", "path", pollyufc_json_text(path), "program",
                  pollyufc_json_text(sweep->program), "source",
                  sweep->is_simulated ? "simulated" : "measured", "points", points_make(sweep));
    if (sweep->chosen_khz)
      pollyufc_figure_set(item, "chosen_khz", sweep->chosen_khz);
    item_add_best(item, sweep);
    json_array_append_new(document->sweeps, item);
  }
  return sweeps;
}
