// Finds the threads that a quoted name in a map means.
//
//     name := part { "." part }        part := identifier [ "[" ( "*" | number [ ".." number ] ) "]" ]
#include "map.h"

#include "base/support.h"
#include "nearest.h"
#include "program/program.h"

#include <stdlib.h>
#include <string.h>

struct part {
    char *identifier;
    size_t place;
    bool indexed;
    struct selector elements;
};

struct name {
    struct map *map;
    size_t position, end;
    struct part parts[MAX_NESTING + 1];
    int count;
};

// One way to understand a name: below which instance, and whether its first part is that instance's own name.
struct reading {
    const cap_rt_instance *instance;
    int skipped;
    int matched;                // parts, with the skipped one
    const cap_rt_process *type; // that the last of them has
};

static char next_character(struct name *name)
{
    while (name->position < name->end && map_space_length(name->map->text + name->position))
        name->position += map_space_length(name->map->text + name->position);
    return name->position < name->end ? name->map->text[name->position] : '\0';
}

static bool accept(struct name *name, const char *mark)
{
    if (!next_character(name) || strncmp(name->map->text + name->position, mark, strlen(mark)) != 0)
        return false;
    name->position += strlen(mark);
    return true;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static int parse_index(struct name *name)
{
    if (!is_digit(next_character(name)))
        map_fail(name->map, name->position, "expected an index from 0, a range such as 1..6, or *");
    size_t place = name->position;
    int index = 0;
    for (; is_digit(name->map->text[name->position]); name->position++)
        index = MIN(10 * index + name->map->text[name->position] - '0', MAX_THREADS);
    if (index == MAX_THREADS)
        map_fail(name->map, place, "this index is too large: a program may have at most %d threads", MAX_THREADS);
    return index;
}

static struct selector parse_elements(struct name *name)
{
    next_character(name);
    struct selector elements = {.place = name->position};
    elements.all = accept(name, "*");
    if (!elements.all) {
        elements.first = parse_index(name);
        elements.last = accept(name, "..") || accept(name, "\u2026") ? parse_index(name) : elements.first;
        if (elements.last < elements.first)
            map_fail(name->map, elements.place, "this range runs backwards; write %d..%d", elements.last,
                     elements.first);
    }
    if (!accept(name, "]"))
        map_fail(name->map, name->position, "expected ']'; an index is written [2], [1..6] or [*]");
    return elements;
}

static bool in_identifier(const char *text)
{
    char lower = (char)(*text | 0x20);
    return (lower >= 'a' && lower <= 'z') || is_digit(*text) || *text == '_' || *text == '$' || (*text & 0x80);
}

static void parse_part(struct name *name)
{
    const char *text = name->map->text;
    next_character(name);
    size_t start = name->position;
    // A space cannot start in the middle of a UTF-8 character.
    while (name->position < name->end && in_identifier(text + name->position) &&
           ((text[name->position] & 0xc0) == 0x80 || !map_space_length(text + name->position)))
        name->position++;
    if (name->position == start)
        map_fail(name->map, start, "expected a thread's name");
    struct part *part = &name->parts[name->count++];
    *part =
        (struct part){.identifier = format_text("%.*s", (int)(name->position - start), text + start), .place = start};
    part->indexed = accept(name, "[");
    part->elements = part->indexed ? parse_elements(name) : (struct selector){.all = true, .place = start};
}

static void parse_name(struct name *name)
{
    do
        parse_part(name);
    while (name->count <= MAX_NESTING && accept(name, "."));
    if (next_character(name))
        map_fail(name->map, name->position, "expected the end of the name; each line names one thread or range");
}

static int find_member(const cap_rt_process *type, const char *identifier)
{
    for (int i = 0; i < type->member_count; i++)
        if (strcmp(type->members[i].name, identifier) == 0)
            return i;
    return -1;
}

static struct reading follow(const struct name *name, const cap_rt_instance *instance, int skipped)
{
    struct reading reading = {instance, skipped, skipped, instance->type};
    for (; reading.matched < name->count; reading.matched++) {
        int member = find_member(reading.type, name->parts[reading.matched].identifier);
        if (member < 0)
            break;
        reading.type = reading.type->members[member].type;
    }
    return reading;
}

// The reading that gets furthest. One that starts with an instance's name wins a tie.
static struct reading best_reading(const struct name *name)
{
    struct reading best = {0};
    for (uint32_t i = 0; i < program.instance_count; i++)
        if (is_declared(program.instances[i]) && strcmp(program.instances[i]->name, name->parts[0].identifier) == 0)
            best = follow(name, program.instances[i], 1);
    for (uint32_t i = 0; i < program.instance_count; i++) {
        struct reading reading = follow(name, program.instances[i], 0);
        if (reading.matched == name->count && best.matched == name->count && !best.skipped && best.instance)
            map_fail(name->map, name->parts[0].place,
                     "'%s' is in both %s and %s; put the instance's name before it, as in \"%s.%s\"",
                     name->parts[0].identifier, best.instance->name, reading.instance->name, best.instance->name,
                     name->parts[0].identifier);
        if (reading.matched > best.matched)
            best = reading;
    }
    return best;
}

static void offer_members(struct nearest *nearest, const cap_rt_process *type)
{
    for (int i = 0; i < type->member_count; i++)
        nearest_offer(nearest, type->members[i].name);
}

static void fail_unknown(const struct name *name, struct reading reading)
{
    const struct part *part = &name->parts[reading.matched];
    struct nearest nearest = {.wanted = part->identifier};
    if (reading.type)
        offer_members(&nearest, reading.type);
    for (uint32_t i = 0; !reading.type && i < program.instance_count; i++) {
        offer_members(&nearest, program.instances[i]->type);
        if (is_declared(program.instances[i]))
            nearest_offer(&nearest, program.instances[i]->name);
    }
    if (!reading.type && strcmp(part->identifier, "caller") == 0)
        map_fail(name->map, part->place, "caller is always in the user process, so a map does not place it");
    else if (nearest.best)
        map_fail(name->map, part->place, "unknown thread '%s'; did you mean '%s'?", part->identifier, nearest.best);
    else
        map_fail(name->map, part->place, "unknown thread '%s': %s has no threads inside it", part->identifier,
                 reading.matched ? part[-1].identifier : "this program");
}

static void check_elements(struct map *map, const struct part *part, int shape, int count)
{
    if (shape == cap_rt_single && part->indexed)
        map_fail(map, part->elements.place, "%s is not an array, so it takes no index", part->identifier);
    if (shape == cap_rt_fixed && !part->elements.all && part->elements.last >= count)
        map_fail(map, part->elements.place, "there is no %s[%d]: the array has %d elements, 0 to %d", part->identifier,
                 part->elements.last, count, count - 1);
}

static struct pattern make_pattern(const struct name *name, struct reading reading)
{
    struct pattern pattern = {reading.instance, name->count - reading.skipped, NULL};
    pattern.path = allocate_zeroed((size_t)pattern.depth, sizeof *pattern.path);
    if (reading.skipped)
        check_elements(name->map, &name->parts[0], cap_rt_single, 1);
    const cap_rt_process *type = reading.instance->type;
    for (int i = 0; i < pattern.depth; i++) {
        const struct part *part = &name->parts[reading.skipped + i];
        pattern.path[i] = part->elements;
        pattern.path[i].member = find_member(type, part->identifier);
        const cap_rt_member *member = &type->members[pattern.path[i].member];
        check_elements(name->map, part, member->shape, member->count);
        type = member->type;
    }
    return pattern;
}

struct pattern map_resolve(struct map *map, size_t start, size_t end)
{
    struct pattern pattern = {0};
    struct name name = {.map = map, .position = start, .end = end};
    parse_name(&name);
    struct reading reading = best_reading(&name);
    if (reading.instance && reading.matched == name.count)
        pattern = make_pattern(&name, reading);
    else
        fail_unknown(&name, reading);
    for (int i = 0; i < name.count; i++)
        free(name.parts[i].identifier);
    return pattern;
}
