// The CSV table of whole regions. It goes to standard output, and with -o also into features.csv beside settings.json.
#pragma once

#include "case.h"
#include "options.h"

struct table;

struct table *table_begin(const struct options *options, struct problem *problem);

// `name` is the case's, or NULL outside a study.
void table_add(struct table *table, const char *name, const struct row *row);
void table_add_error(struct table *table, const char *name, const char *label, const char *error);

// `plan` is NULL unless there is just one region. Frees the table.
bool table_finish(struct table *table, const struct plan *plan, struct problem *problem);
