// Makefile rules that list what an output was made from.
#include "driver/dependencies.h"

#include "base/files.h"
#include "driver/build.h"

#include <stdlib.h>
#include <string.h>

const char *escape_for_make(struct arena *arena, const char *path)
{
    struct text text = {0};
    for (; *path; path++)
        text_format(&text, "%s%c", *path == '$' ? "$" : strchr(" \t#", *path) ? "\\" : "", *path);
    return text_finish(&text, arena);
}

static const char *rule_targets(struct options *options, const char *target)
{
    const struct strings *targets = &options->dependencies.targets;
    struct text text = {0};
    for (int i = 0; i < targets->count; i++)
        text_format(&text, "%s%s", i ? " " : "", targets->items[i]);
    return targets->count ? text_finish(&text, &options->arena) : escape_for_make(&options->arena, target);
}

static const char *rule_around_sources(struct options *options, const struct unit *unit, const char *before,
                                       const char *behind)
{
    struct arena *arena = &options->arena;
    struct text rule = {0};
    text_format(&rule, "%s%s", before, escape_for_make(arena, unit->source->path));
    for (const struct source *header = unit->source->next; header; header = header->next)
        text_format(&rule, " \\\n %s", escape_for_make(arena, header->path));
    text_format(&rule, "%s", behind);
    if (options->dependencies.wants_phony_rules)
        for (const struct source *header = unit->source->next; header; header = header->next)
            text_format(&rule, "%s:\n", escape_for_make(arena, header->path));
    return text_finish(&rule, arena);
}

const char *translation_rule(struct options *options, const struct unit *unit, const char *target)
{
    return rule_around_sources(options, unit, arena_format(&options->arena, "%s: ", rule_targets(options, target)),
                               "\n");
}

// Writes `to` for the folder `from`, wherever a name begins with it.
static const char *move_names(struct arena *arena, const char *rules, const char *from, const char *to)
{
    struct text text = {0};
    from = escape_for_make(arena, join_path(arena, from, ""));
    to = escape_for_make(arena, join_path(arena, to, ""));
    for (const char *at = rules; *at;) {
        bool is_moved = at > rules && strchr(" \n", at[-1]) && starts_with(at, from);
        text_add(&text, is_moved ? to : at, is_moved ? strlen(to) : 1);
        at += is_moved ? strlen(from) : 1;
    }
    return text_finish(&text, arena);
}

const char *mend_rules(struct options *options, const char *rules)
{
    struct arena *arena = &options->arena;
    for (const struct input *input = options->inputs; input; input = input->next) {
        const char *generated = input->unit ? escape_for_make(arena, input->translation) : NULL;
        const char *place = generated ? strstr(rules, generated) : NULL;
        if (!place)
            continue;
        rules = rule_around_sources(options, input->unit, arena_copy(arena, rules, (size_t)(place - rules)),
                                    place + strlen(generated));
        const char *folder = folder_of(arena, input->path);
        rules = move_names(arena, rules, folder_of(arena, input->translation), folder);
        rules = move_names(arena, rules, real_path(arena, folder), folder);
    }
    return rules;
}

static bool is_standard_output(const char *path)
{
    return is_among(path, "- /dev/stdout /dev/fd/1");
}

bool prints_rules(const struct options *options)
{
    const struct strings *files = &options->dependencies.files;
    if (files->count)
        return is_standard_output(files->items[files->count - 1]);
    return options->mode == MODE_DEPENDENCIES && (!options->output || is_standard_output(options->output));
}

static void mend_file(struct options *options, const char *path)
{
    struct text text = {0};
    if (is_standard_output(path) || !is_file(path))
        return;
    bool is_read = read_file(path, &text);
    const char *rules = text_finish(&text, &options->arena), *mended = mend_rules(options, rules);
    if (is_read && mended != rules)
        write_file(path, mended, strlen(mended));
}

// Compilers and their releases name the file of -MD differently. Only one that names a translation is touched.
static void mend_usual_files(struct options *options, const struct input *input)
{
    struct arena *arena = &options->arena;
    const struct dependency_options *dependencies = &options->dependencies;
    const char *name = with_extension(arena, base_name(input->path), ".d");
    const char *folder = dependencies->dump_folder ? dependencies->dump_folder : "";
    const char *base = dependencies->dump_base ? dependencies->dump_base : "a";
    mend_file(options, arena_format(arena, "%s%s", folder, name));
    mend_file(options, arena_format(arena, "%s%s-%s", folder, base, name));
    mend_file(options, arena_format(arena, "%s%s.d", folder, base));
}

void mend_rule_files(struct options *options)
{
    struct arena *arena = &options->arena;
    const struct dependency_options *dependencies = &options->dependencies;
    static const char *const variables[] = {"DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES"}; // "FILE [TARGET]"
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value)
            mend_file(options, arena_copy(arena, value, strcspn(value, " ")));
    }
    if (!dependencies->is_wanted)
        return;
    for (int i = 0; i < dependencies->files.count; i++)
        mend_file(options, dependencies->files.items[i]);
    if (options->output)
        mend_file(options,
                  options->mode == MODE_DEPENDENCIES ? options->output : with_extension(arena, options->output, ".d"));
    for (const struct input *input = options->inputs; input; input = input->next)
        if (input->unit)
            mend_usual_files(options, input);
}
