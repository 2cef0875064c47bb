// Makefile rules that list what an output was made from.
#include "driver/dependencies.h"

#include <string.h>

const char *escape_for_make(struct arena *arena, const char *path)
{
    struct text text = {0};
    for (; *path; path++)
        text_format(&text, "%s%c", *path == '$' ? "$" : strchr(" \t#", *path) ? "\\" : "", *path);
    return text_finish(&text, arena);
}

const char *rule_targets(struct options *options, const char *target)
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

const char *mend_rule(struct options *options, const struct unit *unit, const char *rule, const char *generated)
{
    generated = escape_for_make(&options->arena, generated);
    const char *place = strstr(rule, generated);
    if (!place)
        return rule;
    return rule_around_sources(options, unit, arena_copy(&options->arena, rule, (size_t)(place - rule)),
                               place + strlen(generated));
}
