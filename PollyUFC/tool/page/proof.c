/* Reads the results of `pollyufc prove`. Its programs are shown among the sweeps too. */
#include "tool/page/document.h"

#include "tool/page/schema.h"
#include "tool/support/cli.h"

static const struct pollyufc_field point_fields[] = {
    {.key = "uncore_khz", .required = true}, {.key = "seconds"}, {.key = "joules"}, {0}};

static const struct pollyufc_field setting_fields[] = {
    {.key = "name", .type = POLLYUFC_TEXT, .required = true},
    {.key = "uncore_khz"},
    {.key = "seconds"},
    {.key = "joules"},
    {.key = "predicted_seconds"},
    {.key = "predicted_joules"},
    {.key = "in_force", .type = POLLYUFC_FLAG},
    {0},
};

static const struct pollyufc_field choice_fields[] = {{.key = "uncore_khz"}, {0}};

static const struct pollyufc_field program_fields[] = {
    {.key = "program", .type = POLLYUFC_TEXT, .required = true},
    {.key = "source", .type = POLLYUFC_TEXT, .required = true},
    {.key = "objective", .type = POLLYUFC_TEXT},
    {.key = "max_slowdown_percent"},
    {.key = "best", .type = POLLYUFC_OBJECT, .members = choice_fields},
    {.key = "chosen", .type = POLLYUFC_OBJECT, .members = choice_fields},
    {.key = "points", .type = POLLYUFC_OBJECTS, .required = true, .members = point_fields},
    {.key = "settings", .type = POLLYUFC_OBJECTS, .required = true, .members = setting_fields},
    {0},
};

static const struct pollyufc_field proof_fields[] = {
    {.key = "source", .type = POLLYUFC_TEXT, .required = true},
    {.key = "cpuid", .type = POLLYUFC_TEXT},
    {.key = "complete", .type = POLLYUFC_FLAG},
    {.key = "quick", .type = POLLYUFC_FLAG},
    {.key = "programs", .type = POLLYUFC_OBJECTS, .required = true, .members = program_fields},
    {0},
};

/* Each setting becomes a row, with its figures over those of the first, which has no cap. */
static void rows_add(json_t *rows, const json_t *program) {
  static const char *const keys[][2] = {{"seconds", "time_ratio"},
                                        {"joules", "energy_ratio"},
                                        {"predicted_seconds", "predicted_time_ratio"},
                                        {"predicted_joules", "predicted_energy_ratio"}};
  const json_t *settings = json_object_get(program, "settings");
  for (size_t i = 0; i < json_array_size(settings); i++) {
    json_t *row = json_array_get(settings, i);
    json_object_set(row, "program", json_object_get(program, "program"));
    for (size_t k = 0; k < G_N_ELEMENTS(keys); k++)
      pollyufc_figure_set(row, keys[k][1],
                          pollyufc_figure_at(row, keys[k][0]) /
                              pollyufc_figure_at(json_array_get(settings, 0), keys[k][0]));
    json_array_append(rows, row);
  }
}

/* A program is shown as any other sweep. */
static void choice_flatten(json_t *program, const char *key, const char *khz_key) {
  pollyufc_figure_set(program, khz_key,
                      pollyufc_figure_at(json_object_get(program, key), "uncore_khz"));
  json_object_del(program, key);
}

/* A page of a proof is to be shared, so the folders of its path are left out. */
bool pollyufc_document_add_proof(struct pollyufc_document *document, const char *path,
                                 json_t *results, struct pollyufc_error *error) {
  json_auto_t *proof = pollyufc_schema_pick(results, proof_fields, error);
  if (!proof)
    return false;
  g_autofree char *name = g_path_get_basename(path);
  json_t *rows = json_array(), *program;
  size_t i;
  json_array_foreach(json_object_get(proof, "programs"), i, program) {
    rows_add(rows, program);
    json_object_del(program, "settings");
    choice_flatten(program, "best", "best_khz");
    choice_flatten(program, "chosen", "chosen_khz");
    json_object_set_new(program, "path", pollyufc_json_text(name));
    if (json_array_size(json_object_get(program, "points")))
      json_array_append(document->sweeps, program);
  }
  json_object_del(proof, "programs");
  json_object_set_new(proof, "rows", rows);
  json_object_set_new(proof, "path", pollyufc_json_text(name));
  return json_array_append(document->proofs, proof) == 0;
}
