// Reads the options of an analysis, and fits its window to the image.
#include "options.h"

#include "arguments.h"
#include "files/index.h"
#include "volume_options.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

const char *const direction_names[] = {"merge", "average", NULL};
const char *const format_names[] = {"nifti", "jpeg", "unstitched", NULL};

enum { DEFAULT_EXTENT = 5 };

enum {
    WINDOW = CLI_LONG_ONLY,
    LEVELS,
    DISTANCE,
    FEATURE_LIST,
    DIRECTIONS,
    MASK,
    RANGE,
    FORMAT,
    LABEL,
    CASES,
    BIN_WIDTH,
    KEEP,
    RESAMPLE,
    FULL_SIZE,
    FILTERS,
    MATRIX,
    SCHEDULE,
    MEMORY,
    READ_CHUNK,
    CHUNK
};

static const struct option known[] = {
    {"output", required_argument, NULL, 'o'},
    {"window", required_argument, NULL, WINDOW},
    {"levels", required_argument, NULL, LEVELS},
    {"distance", required_argument, NULL, DISTANCE},
    {"features", required_argument, NULL, FEATURE_LIST},
    {"directions", required_argument, NULL, DIRECTIONS},
    {"mask", required_argument, NULL, MASK},
    {"range", required_argument, NULL, RANGE},
    {"format", required_argument, NULL, FORMAT},
    VOLUME_LONG_OPTIONS,
    {"label", required_argument, NULL, LABEL},
    {"cases", required_argument, NULL, CASES},
    {"bin-width", required_argument, NULL, BIN_WIDTH},
    {"keep", required_argument, NULL, KEEP},
    {"resample", required_argument, NULL, RESAMPLE},
    {"full-size", no_argument, NULL, FULL_SIZE},
    {"filters", required_argument, NULL, FILTERS},
    {"matrix", required_argument, NULL, MATRIX},
    {"schedule", required_argument, NULL, SCHEDULE},
    {"memory", required_argument, NULL, MEMORY},
    {"read-chunk", required_argument, NULL, READ_CHUNK},
    {"chunk", required_argument, NULL, CHUNK},
    {0},
};

static unsigned feature_list(void)
{
    unsigned features = 0;
    for (const char *rest = optarg;; rest++) {
        char name[64];
        struct problem problem;
        int length = (int)strcspn(rest, ",");
        snprintf(name, sizeof name, "%.*s", length, rest);
        int set = parse_choice(name, (const char *const[]){"all", "ibsi", NULL}, &problem);
        int feature = set < 0 ? parse_choice(name, feature_names, &problem) : 0;
        if (feature < 0)
            cli_bad_value("%s", problem.text);
        features |= set < 0 ? 1U << feature : set == 0 ? HARALICK_FEATURES : IBSI_FEATURES;
        if (!*(rest += length))
            return features;
    }
}

static struct range range_option(void)
{
    double ends[2];
    cli_reals(ends, 2, 2);
    if (ends[0] >= ends[1])
        cli_bad_value("LOW must be less than HIGH");
    return (struct range){ends[0], ends[1]};
}

static void spacing_option(double spacing[3])
{
    memset(spacing, 0, 3 * sizeof *spacing);
    if (cli_reals(spacing, 1, 3) == 1)
        spacing[1] = spacing[2] = spacing[0];
    if (fmin(spacing[0], fmin(spacing[1], spacing[2])) < 0 || spacing[0] + spacing[1] + spacing[2] == 0)
        cli_bad_value("a spacing must be more than 0, or 0 for an axis that stays as it is");
}

static void label_option(struct label *label)
{
    struct problem problem;
    if (label->kind != LABEL_UNSAID)
        cli_bad_value("it is given twice; --label each measures every label");
    if (!parse_label(optarg, label, &problem))
        cli_bad_value("%s", problem.text);
}

static const char *only_file(const char *earlier)
{
    if (earlier)
        cli_bad_value("it is given twice; list several images and masks in one file, for --cases");
    return optarg;
}

static void chunk_option(int64_t size[AXES])
{
    memset(size, 0, AXES * sizeof *size);
    cli_integers(1, INT32_MAX, size, 2, AXES);
}

static void take_option(int option, struct options *options)
{
    struct settings *settings = &options->settings;
    struct analysis *analysis = &settings->analysis;
    switch (option) {
    case 'o':
        options->output = optarg;
        break;
    case WINDOW:
        settings->analysis.whole = strcasecmp(optarg, "whole") == 0;
        options->window_axes = settings->analysis.whole ? 0 : cli_integers(1, INT32_MAX, analysis->window, 1, AXES);
        options->has_window = true;
        break;
    case LEVELS:
        settings->binning.levels = analysis->levels = (int)cli_integer(2, MOST_TABLE_LEVELS);
        options->has_levels = true;
        break;
    case BIN_WIDTH:
        if ((settings->binning.width = cli_real()) <= 0)
            cli_bad_value("the width must be more than 0");
        break;
    case DISTANCE:
        analysis->distance = (int)cli_integer(1, INT32_MAX);
        break;
    case FEATURE_LIST:
        analysis->features = feature_list();
        break;
    case DIRECTIONS:
        analysis->average = cli_choice(direction_names);
        break;
    case MASK:
        options->mask = only_file(options->mask);
        break;
    case RANGE:
        settings->binning.range = range_option();
        break;
    case FORMAT:
        settings->format = (enum format)cli_choice(format_names);
        break;
    case LABEL:
        label_option(&options->label);
        break;
    case CASES:
        options->cases = only_file(options->cases);
        break;
    case KEEP:
        settings->selection.keep = range_option();
        break;
    case RESAMPLE:
        spacing_option(settings->spacing);
        break;
    case FULL_SIZE:
        analysis->centred = true;
        break;
    case FILTERS:
        settings->split = cli_choice((const char *const[]){"hmp", "split", NULL});
        break;
    case MATRIX:
        settings->form = (enum matrix_form)cli_choice((const char *const[]){"full", "sparse", NULL});
        break;
    case SCHEDULE:
        settings->round_robin = cli_choice((const char *const[]){"demand", "round-robin", NULL});
        break;
    case MEMORY:
        settings->memory = cli_bytes(1);
        break;
    default:
        chunk_option(option == CHUNK ? settings->chunk : settings->read_chunk);
    }
}

// A storage folder may be on another host, and so be missing or empty here.
static bool is_an_image(const char *path)
{
    struct problem problem;
    struct stat status;
    if (stat(path, &status) != 0 || has_index(path, STORAGE_KIND))
        return false;
    struct volume *volume = S_ISDIR(status.st_mode) ? volume_open(path, NULL, &problem) : NULL;
    volume_close(volume);
    return volume || !S_ISDIR(status.st_mode);
}

static void check_inputs(const struct options *options)
{
    if (options->cases && (options->input_count || options->mask))
        cli_usage_error("--cases lists the images and masks, so name no others");
    if (!options->cases && !options->input_count)
        cli_usage_error("name an image to analyse");
    for (int k = 0; options->input_count > 1 && k < options->input_count; k++)
        if (*options->input.raw || is_an_image(options->inputs[k]))
            cli_usage_error("%s is no storage folder: name one image, or list several in a file for --cases",
                            options->inputs[k]);
    if (options->label.kind != LABEL_UNSAID && !options->mask && !options->cases)
        cli_usage_error("--label chooses among the values of a --mask");
}

static void check_analysis(const struct options *options)
{
    const struct settings *settings = &options->settings;
    const struct analysis *analysis = &settings->analysis;
    if (!analysis->whole && (options->cases || options->label.kind == LABEL_EACH))
        cli_usage_error("%s gives a table, so the window must be whole", options->cases ? "--cases" : "--label each");
    if (options->output ? !*options->output : !analysis->whole)
        cli_usage_error("name a folder for the maps with -o DIR");
    if (analysis->whole && (settings->format != FORMAT_NIFTI || analysis->centred))
        cli_usage_error("--window whole gives a table, so it takes no %s",
                        analysis->centred ? "--full-size" : "--format");
    if (options->has_levels && settings->binning.width)
        cli_usage_error("give either --levels or --bin-width");
    if (!analysis->whole && analysis->levels > MOST_LEVELS)
        cli_usage_error("--levels: a sliding window has at most %d", MOST_LEVELS);
}

void parse_options(int argc, char **argv, struct options *options)
{
    enum { LEVEL_COUNT = 32 };
    unsigned features = 1U << ASM | 1U << CORRELATION | 1U << VARIANCE | 1U << IDM;
    *options = (struct options){.settings = {.analysis = {.levels = LEVEL_COUNT, .distance = 1, .features = features},
                                             .binning = {EMPTY_RANGE, .levels = LEVEL_COUNT},
                                             .selection.keep = {-INFINITY, INFINITY},
                                             .form = MATRIX_AUTOMATIC,
                                             .memory = 512 << 20}};
    for (int option; (option = cli_next_option(argc, argv, known, help)) != -1;)
        if (!volume_take_option(option, &options->input))
            take_option(option, options);
    options->inputs = argv + optind;
    options->input_count = argc - optind;
    if (!options->has_window)
        options->settings.analysis.whole = options->cases || options->label.kind == LABEL_EACH;
    check_inputs(options);
    check_analysis(options);
}

static void note_window(const char *reason, const struct analysis *analysis, const struct volume_info *image)
{
    char text[100];
    for (int axis = 0, used = 0; axis < image->dimensions; axis++)
        used += snprintf(text + used, sizeof text - used, "%s%" PRId64, axis ? "," : "", analysis->window[axis]);
    cli_note("%s, so the window is %s", reason, text);
}

void fit_window(struct options *options, const struct volume_info *image)
{
    struct analysis *analysis = &options->settings.analysis;
    const int given = options->window_axes;
    const int64_t first = analysis->window[0];
    bool shortened = false;
    for (int axis = 0; axis < AXES; axis++) {
        int64_t size = image->size[axis], *extent = &analysis->window[axis];
        if (options->settings.analysis.whole)
            *extent = size;
        else if (given == 0)
            *extent = smaller(size, DEFAULT_EXTENT);
        else if (given == 1)
            *extent = size > 1 ? first : 1;
        else if (axis >= given)
            *extent = 1;
        if (*extent > size)
            cli_fail("%s: the window is larger than the data: %" PRId64 " along %c, where the image has %" PRId64,
                     options->inputs[0], *extent, axis_names[axis], size);
        shortened |= axis < image->dimensions && size < DEFAULT_EXTENT;
    }
    if (!options->settings.analysis.whole && given == 0 && shortened)
        note_window("the image is shorter than 5 on an axis", analysis, image);
    if (given > 1 && given < image->dimensions)
        note_window("--window leaves out an axis of the image", analysis, image);
    if (!matrix_count(analysis))
        cli_note("no pair at distance %d fits in the window, so every value is NaN", analysis->distance);
    if (!options->settings.analysis.whole && most_matrix_pairs(analysis) > MOST_WINDOW_PAIRS)
        cli_fail("a sliding window may hold at most %.0f pairs; --window whole has no limit", MOST_WINDOW_PAIRS);
}
