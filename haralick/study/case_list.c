// libcsv parses the text. The header is the first row that names both an image and a mask, between commas,
// semicolons or tabs, so titles above it do no harm.
#include "case_list.h"

#include "file_io.h"
#include "parse.h"
#include "text.h"

#include <csv.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// Some 300,000 cases.
enum { MOST_BYTES = 64 << 20 };

static const char *const column_names[] = {"case", "image", "mask", "label", "series", NULL};

struct listing {
    const char *path;
    case_sink *sink;
    void *context;
    long row, cases;
    int field, fields;     // so far in this row; in the header, or 0 before it
    int field_of[COLUMNS]; // counted from 1
    const char *twice;     // a column's name
    bool filled, surplus, too_long;
    char cells[COLUMNS][PATH_MAX];
};

const char *split_case(const char *cells, const char *columns[COLUMNS])
{
    for (int column = 0; column < COLUMNS; column++, cells += strlen(cells) + 1)
        columns[column] = cells;
    return cells;
}

uint64_t case_stamp(const char *cells)
{
    const char *columns[COLUMNS];
    split_case(cells, columns);
    char *paths[] = {(char *)columns[COLUMN_IMAGE], (char *)columns[COLUMN_MASK], NULL};
    FTS *tree = *columns[COLUMN_ERROR] ? NULL : fts_open(paths, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    uint64_t stamp = 0;
    for (FTSENT *entry; tree && (entry = fts_read(tree));)
        if (entry->fts_info == FTS_F) {
            const struct stat *status = entry->fts_statp;
            stamp +=
                ((uint64_t)status->st_mtim.tv_sec * 1000000000 + status->st_mtim.tv_nsec) * (2 * status->st_size + 1);
        }
    if (tree)
        fts_close(tree);
    return stamp;
}

static void take_field(void *field, size_t length, void *context)
{
    struct listing *listing = context;
    const char *text = length ? field : "";
    listing->field++;
    listing->filled |= length > 0;
    if (!listing->fields) {
        struct problem unknown;
        int column = parse_choice(text, column_names, &unknown);
        if (column >= 0 && listing->field_of[column])
            listing->twice = column_names[column];
        if (column >= 0)
            listing->field_of[column] = listing->field;
        return;
    }
    listing->surplus |= length > 0 && listing->field > listing->fields;
    for (int column = 0; column < COLUMNS; column++)
        if (listing->field_of[column] == listing->field)
            listing->too_long |= snprintf(listing->cells[column], PATH_MAX, "%s", text) >= PATH_MAX;
}

static void send_case(struct listing *listing)
{
    char(*cells)[PATH_MAX] = listing->cells, joined[COLUMNS * PATH_MAX], *end = joined;
    struct problem problem = {""};
    if (!*cells[COLUMN_CASE])
        memcpy(cells[COLUMN_CASE], cells[COLUMN_IMAGE], PATH_MAX);
    for (int column = COLUMN_MASK; column >= COLUMN_IMAGE; column--) {
        char path[PATH_MAX];
        if (!*cells[column])
            problem_set(&problem, "it names no %s", column_names[column]);
        else if (path_beside(path, listing->path, cells[column], &problem))
            memcpy(cells[column], path, PATH_MAX);
    }
    if (listing->surplus || listing->too_long)
        problem_set(&problem, listing->surplus ? "it has more cells than the header" : "a cell is too long");
    if (*problem.text)
        snprintf(cells[COLUMN_ERROR], PATH_MAX, "%.1000s, row %ld: %s", listing->path, listing->row, problem.text);
    for (int column = 0; column < COLUMNS; column++)
        end = stpcpy(end, cells[column]) + 1;
    listing->sink(listing->context, joined, end - joined);
    listing->cases++;
}

static void end_row(int ending, void *context)
{
    struct listing *listing = context;
    (void)ending;
    listing->row++;
    if (listing->fields && listing->filled) {
        send_case(listing);
    } else if (!listing->fields && listing->field_of[COLUMN_IMAGE] && listing->field_of[COLUMN_MASK]) {
        listing->fields = listing->field;
    } else if (!listing->fields) {
        memset(listing->field_of, 0, sizeof listing->field_of);
        listing->twice = NULL;
    }
    for (int column = 0; column < COLUMNS; column++)
        *listing->cells[column] = '\0';
    listing->field = listing->filled = listing->surplus = listing->too_long = 0;
}

static bool parse(struct listing *listing, const char *text, char separator)
{
    struct csv_parser parser;
    csv_init(&parser, CSV_APPEND_NULL | CSV_REPALL_NL | CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&parser, separator);
    bool parsed = csv_parse(&parser, text, strlen(text), take_field, end_row, listing) == strlen(text) &&
                  csv_fini(&parser, take_field, end_row, listing) == 0;
    csv_free(&parser);
    return parsed;
}

// Each line ending becomes one LF, so that rows are counted as a spreadsheet counts them.
static void unify_endings(char *text)
{
    char *to = text;
    for (; *text; text++)
        if (*text != '\r' || text[1] != '\n')
            *to++ = *text == '\r' ? '\n' : *text;
    *to = '\0';
}

bool read_case_list(const char *path, case_sink *sink, void *context, struct problem *problem)
{
    char *text = read_text_file(path, MOST_BYTES, problem);
    if (!text)
        return false;
    unify_endings(text);
    struct listing listing = {0};
    bool parsed = false;
    for (const char *separator = ",;\t"; *separator && !listing.fields; separator++) {
        listing = (struct listing){.path = path, .sink = sink, .context = context};
        parsed = parse(&listing, text, *separator);
    }
    free(text);
    if (!listing.fields)
        return problem_set(problem, "%s: no row names the columns \"image\" and \"mask\"", path);
    if (!parsed)
        return problem_set(problem, "%s, row %ld: a quotation mark is out of place, or is not closed", path,
                           listing.row + 1);
    if (listing.twice)
        return problem_set(problem, "%s: two columns are named \"%s\"", path, listing.twice);
    return listing.cases > 0 || problem_set(problem, "%s: it lists no cases", path);
}
