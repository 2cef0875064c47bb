// The table is kept in memory until it is whole, so that a failure prints none of it.
#include "table.h"

#include "file_io.h"
#include "files/settings_file.h"
#include "text.h"

#include <csv.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct table {
    const struct options *options;
    int features;
    bool has_labels;
    FILE *file;
    char *text;
    size_t length;
    json_t *rows; // what differs from row to row, for settings.json
};

// A spreadsheet would run a cell that begins like a formula, unless an apostrophe comes first.
static void print_text(FILE *file, const char *bytes)
{
    char *text = as_utf8(bytes), *cell;
    if (text && asprintf(&cell, "%s%s", *text && strchr("=+-@\t\r", *text) ? "'" : "", text) >= 0) {
        if (strpbrk(cell, ",;\"\t\r\n"))
            csv_fwrite(file, cell, strlen(cell));
        else
            fputs(cell, file);
        free(cell);
    }
    free(text);
}

struct table *table_begin(const struct options *options, struct problem *problem)
{
    const struct analysis *analysis = &options->settings.analysis;
    struct table *table = calloc(1, sizeof *table);
    if (!table || !(table->file = open_memstream(&table->text, &table->length))) {
        free(table);
        out_of_memory(problem);
        return NULL;
    }
    table->options = options;
    table->features = feature_count(analysis);
    table->has_labels = options->cases || options->label.kind == LABEL_EACH;
    table->rows = json_array();
    fprintf(table->file, "%s%s", options->cases ? "case," : "", table->has_labels ? "label,voxels," : "");
    for (int nth = 0; nth < table->features; nth++)
        fprintf(table->file, "%s%s", nth ? "," : "", feature_names[nth_feature(analysis, nth)]);
    fputs(options->cases ? ",error\n" : "\n", table->file);
    return table;
}

static void note_if_empty(const struct table *table, const char *name, const char *label, const struct row *row)
{
    if (!isnan(*row->values))
        return;
    const char *cause = row->voxels == 0 ? "has no voxel left" : "holds no pair";
    if (table->has_labels)
        cli_note("%s%slabel %s %s, so its values are NaN", name ? name : "", name ? ": " : "", label, cause);
    else if (matrix_count(&table->options->settings.analysis))
        cli_note("the %s %s, so every value is NaN", table->options->mask ? "mask" : "image", cause);
}

void table_add(struct table *table, const char *name, const struct row *row)
{
    char room[32];
    const char *label = label_text(row->label, room);
    if (name) {
        print_text(table->file, name);
        fputc(',', table->file);
    }
    if (table->has_labels)
        fprintf(table->file, "%s,%" PRId64 ",", label, row->voxels);
    for (int nth = 0; nth < table->features; nth++)
        fprintf(table->file, "%s%.10g", nth ? "," : "", row->values[nth]);
    fputs(name ? ",\n" : "\n", table->file);
    note_if_empty(table, name, label, row);
    if (table->options->output)
        json_array_append_new(table->rows, row_settings(name, row));
}

void table_add_error(struct table *table, const char *name, const char *label, const char *error)
{
    print_text(table->file, name);
    fputc(',', table->file);
    print_text(table->file, label);
    for (int nth = 0; nth < table->features + 2; nth++)
        fputc(',', table->file);
    print_text(table->file, error);
    fputc('\n', table->file);
    cli_note("%s: %s", name, error);
}

static bool save(const struct table *table, const struct plan *plan, struct problem *problem)
{
    const char *folder = table->options->output;
    struct output *output = output_in(folder, "features.csv", problem);
    if (!output)
        return false;
    // settings.json must never describe another run's table.
    if (fwrite(table->text, 1, table->length, output_stream(output)) == table->length &&
        fflush(output_stream(output)) == 0 && !remove_files(folder, SETTINGS_NAME, problem)) {
        output_discard(output);
        return false;
    }
    json_t *found = plan ? json_incref(json_array_get(table->rows, 0)) : json_pack("{sO}", "rows", table->rows);
    bool saved = output_commit(output, problem) && write_settings(table->options, plan, found, problem);
    json_decref(found);
    return saved;
}

bool table_finish(struct table *table, const struct plan *plan, struct problem *problem)
{
    bool finished = fclose(table->file) == 0 || out_of_memory(problem);
    if (finished)
        fwrite(table->text, 1, table->length, stdout);
    finished = finished && (!table->options->output || save(table, plan, problem));
    json_decref(table->rows);
    free(table->text);
    free(table);
    return finished;
}
