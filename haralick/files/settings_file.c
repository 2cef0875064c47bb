// Writes settings.json.
#include "settings_file.h"

#include "file_io.h"
#include "output.h"

#include <inttypes.h>

// The length of the UTF-8 character at `text`, or 0 if there is none.
static int character_length(const unsigned char *text)
{
    int length = *text < 0x80 ? 1 : *text < 0xc2 ? 0 : *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : *text < 0xf5 ? 4 : 0;
    // Narrower limits on the second byte rule out overlong forms, surrogates and what lies beyond Unicode.
    int least = *text == 0xe0 ? 0xa0 : *text == 0xf0 ? 0x90 : 0x80;
    int most = *text == 0xed ? 0x9f : *text == 0xf4 ? 0x8f : 0xbf;
    for (int k = 1; k < length; k++, least = 0x80, most = 0xbf)
        if (text[k] < least || text[k] > most)
            return 0;
    return length;
}

static void print_string(FILE *file, const char *string)
{
    if (!string) {
        fputs("null", file);
        return;
    }
    fputc('"', file);
    for (const unsigned char *text = (const unsigned char *)string; *text;) {
        int length = character_length(text);
        if (*text == '"' || *text == '\\')
            fprintf(file, "\\%c", *text);
        else if (*text < ' ' || !length)
            fprintf(file, "\\u%04x", length ? *text : 0xfffd);
        else
            fwrite(text, 1, length, file);
        text += length ? length : 1;
    }
    fputc('"', file);
}

static void print_size(FILE *file, const char *key, const int64_t size[AXES])
{
    fprintf(file, ",\n  \"%s\": [%" PRId64 ", %" PRId64 ", %" PRId64 ", %" PRId64 "]", key, size[0], size[1], size[2],
            size[3]);
}

static void print_range(FILE *file, struct range range)
{
    if (range.low <= range.high)
        fprintf(file, "[%.17g, %.17g]", range.low, range.high);
    else
        fputs("null", file);
}

static void print_inputs(FILE *file, const struct options *options)
{
    fputs(",\n  \"input\": [", file);
    for (int k = 0; k < options->input_count; k++) {
        fputs(k ? ", " : "", file);
        print_string(file, options->inputs[k]);
    }
    fputs("],\n  \"raw\": ", file);
    print_string(file, options->raw);
    fputs(",\n  \"mask\": ", file);
    print_string(file, options->mask);
}

static void print_features(FILE *file, const struct analysis *analysis, const struct range *jpeg_ranges)
{
    fputs(",\n  \"features\": [", file);
    for (int nth = 0; nth < feature_count(analysis); nth++)
        fprintf(file, "%s\"%s\"", nth ? ", " : "", feature_names[nth_feature(analysis, nth)]);
    fputs("]", file);
    if (!jpeg_ranges)
        return;
    fputs(",\n  \"black_and_white\": {", file);
    for (int nth = 0; nth < feature_count(analysis); nth++) {
        fprintf(file, "%s\n    \"%s\": ", nth ? "," : "", feature_names[nth_feature(analysis, nth)]);
        print_range(file, jpeg_ranges[nth]);
    }
    fputs("\n  }", file);
}

bool write_settings(const struct options *options, const struct plan *plan, const struct range *jpeg_ranges,
                    struct problem *problem)
{
    struct output *output = output_in(options->output, SETTINGS_NAME, problem);
    if (!output)
        return false;
    const struct settings *settings = &plan->settings;
    const struct analysis *analysis = &settings->analysis;
    FILE *file = output_stream(output);
    fputs("{\n  \"settings_version\": 1,\n  \"program\": \"cap-haralick " PROJECT_VERSION "\"", file);
    print_inputs(file, options);
    print_size(file, "size", plan->size);
    print_size(file, "window", analysis->window);
    fprintf(file, ",\n  \"levels\": %d,\n  \"range\": ", analysis->levels);
    print_range(file, settings->range);
    fprintf(file, ",\n  \"distance\": %d,\n  \"directions\": \"%s\",\n  \"format\": \"%s\"", analysis->distance,
            direction_names[analysis->average], settings->analysis.whole ? "csv" : format_names[settings->format]);
    print_features(file, analysis, jpeg_ranges);
    fputs("\n}\n", file);
    return output_commit(output, problem);
}
