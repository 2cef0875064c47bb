#include "settings_file.h"

#include "file_io.h"
#include "text.h"

#include <stdlib.h>

static json_t *text_or_null(const char *bytes)
{
    char *text = bytes && *bytes ? as_utf8(bytes) : NULL;
    json_t *value = text ? json_string(text) : json_null();
    free(text);
    return value;
}

static json_t *range_or_null(struct range range)
{
    return isfinite(range.low) ? json_pack("[ff]", range.low, range.high) : json_null();
}

static json_t *size_json(const int64_t size[AXES])
{
    return json_pack("[IIII]", (json_int_t)size[0], (json_int_t)size[1], (json_int_t)size[2], (json_int_t)size[3]);
}

static json_t *label_json(struct label label)
{
    char text[32];
    if (label.kind != LABEL_ONE)
        return text_or_null(label_text(label, text));
    bool whole = fabs(label.value) < 0x1p53 && label.value == floor(label.value);
    return whole ? json_integer((json_int_t)label.value) : json_real(label.value);
}

json_t *row_settings(const char *name, const struct row *row)
{
    const double *spacing = row->spacing;
    return json_pack("{so* so s[ffff] si so}", "case", name ? text_or_null(name) : NULL, "label",
                     label_json(row->label), "spacing", spacing[0], spacing[1], spacing[2], spacing[3], "levels",
                     (int)row->binning.levels, "range", range_or_null(row->binning.range));
}

json_t *jpeg_settings(const struct analysis *analysis, const struct range *ranges)
{
    json_t *each = json_object();
    for (int nth = 0; nth < feature_count(analysis); nth++)
        json_object_set_new(each, feature_names[nth_feature(analysis, nth)], range_or_null(ranges[nth]));
    return each;
}

static json_t *chosen_settings(const struct options *options, const struct plan *plan)
{
    const struct settings *settings = &options->settings;
    const struct analysis *analysis = &settings->analysis;
    const double *spacing = settings->spacing, width = settings->binning.width;
    json_t *inputs = json_array(), *features = json_array();
    for (int k = 0; k < options->input_count; k++)
        json_array_append_new(inputs, text_or_null(options->inputs[k]));
    for (int nth = 0; nth < feature_count(analysis); nth++)
        json_array_append_new(features, json_string(feature_names[nth_feature(analysis, nth)]));
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"settings_version", json_integer(1)},
        {"program", json_string("cap-haralick " PROJECT_VERSION)},
        {"input", inputs},
        {"cases", text_or_null(options->cases)},
        {"raw", text_or_null(options->input.raw)},
        {"series", text_or_null(options->input.series)},
        {"stack", json_boolean(options->input.stack)},
        {"deep_colour", json_string(options->input.deep_colour == DEEP_COLOUR_8_BIT ? "8-bit" : "luma")},
        {"mask", text_or_null(options->mask)},
        {"label", label_json(options->label)},
        {"resample",
         spacing[0] || spacing[1] || spacing[2] ? json_pack("[fff]", spacing[0], spacing[1], spacing[2]) : json_null()},
        {"keep", range_or_null(settings->selection.keep)},
        {"size", plan ? size_json(plan->size) : json_null()},
        {"window", plan ? size_json(analysis->window) : json_null()},
        {"full_size", json_boolean(analysis->centred)},
        {"bin_width", width ? json_real(width) : json_null()},
        {"levels", width ? json_null() : json_integer(analysis->levels)},
        {"range", range_or_null(settings->binning.range)},
        {"distance", json_integer(analysis->distance)},
        {"directions", json_string(direction_names[analysis->average])},
        {"format", json_string(analysis->whole ? "csv" : format_names[settings->format])},
        {"features", features},
    };
    json_t *all = json_object();
    for (size_t k = 0; k < sizeof members / sizeof *members; k++)
        json_object_set_new(all, members[k].key, members[k].value);
    return all;
}

bool write_settings(const struct options *options, const struct plan *plan, json_t *found, struct problem *problem)
{
    json_t *all = chosen_settings(options, plan);
    struct output *output = json_object_update(all, found) == 0 || out_of_memory(problem)
                                ? output_in(options->output, SETTINGS_NAME, problem)
                                : NULL;
    if (output) {
        json_dumpf(all, output_stream(output), JSON_INDENT(2));
        fputc('\n', output_stream(output));
    }
    json_decref(all);
    return output && output_commit(output, problem);
}
