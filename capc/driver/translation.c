// The compiler looks for a quoted name beside the file that names it. -iquote with the source's folder would show that
// folder to every other header too. So the emitter gives each plain #include its full path, and a source that names
// files in other ways is translated into a copy of its folder made of links.
#include "driver/translation.h"

#include "base/files.h"
#include "driver/build.h"
#include "output.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool needs_its_folder(struct arena *arena, const struct source *source)
{
    if (strstr(source->text, "__has_include") || strstr(source->text, "__has_embed") ||
        strpbrk(real_path(arena, source->path), "\"\n"))
        return true;
    for (const struct lexeme *at = source->lexemes.first; at < source->lexemes.end; at++) {
        const struct directive *directive = at->kind == LEXEME_DIRECTIVE ? at->directive : NULL;
        if (directive && directive->kind != DIRECTIVE_INCLUDE &&
            (is_any(directive->words.first, "include include_next import embed") ||
             find_outside_brackets(directive->words, "dependency") < directive->words.end))
            return true;
    }
    return false;
}

// How many folders up the source's names may reach.
static int levels_above(const struct source *source)
{
    int most = 0;
    for (const char *at = source->text; (at = strstr(at, "../"));) {
        int levels = 0;
        for (; starts_with(at, "../"); at += strlen("../"))
            levels++;
        most = levels > most ? levels : most;
    }
    return most;
}

// Names that the copy has already are left alone.
static void link_entries(struct arena *arena, const char *folder, const char *copy)
{
    DIR *listing = opendir(folder);
    for (struct dirent *entry; listing && (entry = readdir(listing));)
        if (symlink(join_path(arena, folder, entry->d_name), join_path(arena, copy, entry->d_name)) != 0)
            continue;
    if (listing)
        closedir(listing);
}

static void link_surroundings(struct arena *arena, const struct source *source, const char *copy, const char *root)
{
    const char *folder = real_path(arena, folder_of(arena, source->path));
    for (int levels = levels_above(source); levels >= 0 && starts_with(copy, root); levels--) {
        link_entries(arena, folder, copy);
        folder = folder_of(arena, folder);
        copy = folder_of(arena, copy);
    }
}

// The compiler applies only one map to a name, so capc applies the user's to what it maps to.
static const char *as_mapped(struct options *options, const char *path)
{
    for (int i = options->prefix_maps.count; i-- > 0;) {
        const char *map = options->prefix_maps.items[i], *equals = strrchr(map, '=');
        if (equals && strncmp(path, map, (size_t)(equals - map)) == 0)
            return arena_format(&options->arena, "%s%s", equals + 1, path + (equals - map));
    }
    return path;
}

static void add_map(struct options *options, struct strings *command, const char *flag, const char *from,
                    const char *to)
{
    struct arena *arena = &options->arena;
    if (!strchr(from, '=') && !strchr(to, '=') && !same(from, to))
        strings_add(command, arena,
                    arena_format(arena, "%s=%s=%s", flag, join_path(arena, from, ""),
                                 as_mapped(options, join_path(arena, to, ""))));
}

void write_translation(struct options *options, struct input *input, const char *scratch, struct strings *command)
{
    struct arena *arena = &options->arena;
    struct unit *unit = input->unit;
    struct problem problem;
    const char *folder = folder_of(arena, input->path), *real_folder = real_path(arena, folder);
    const char *root = arena_format(arena, "%s/%d", scratch, input->position);
    const char *copy = arena_format(arena, "%s%s", root, same(real_folder, "/") ? "" : real_folder);
    if (!make_folders(copy, &problem))
        fail(STATUS_FAILURE, "%s", problem.text);

    struct text text = {0};
    emit_unit(
        unit,
        &(struct emit_options){.name = arena_format(arena, "%s.c", input->path), .folder = copy, .is_temporary = true},
        &text);
    size_t length = text.length;
    const char *translation = text_finish(&text, arena);
    if (!print_diagnostics(options, unit))
        exit(STATUS_FAILURE);
    input->translation = join_path(arena, copy, base_name(input->path));
    write_file(input->translation, translation, length);

    for (const struct source *source = unit->source; source; source = source->next)
        if (needs_its_folder(arena, source))
            link_surroundings(arena, source, copy, root);
    add_map(options, command, "-fmacro-prefix-map", real_folder, folder);
    add_map(options, command, "-ffile-prefix-map", copy, folder);
}
