#include "driver/search_path.h"

#include "base/files.h"

#include <stdlib.h>
#include <string.h>

void notice_search_flag(struct search_flags *search, struct arena *arena, struct flag flag)
{
    const char *name = flag.name, *folder = flag.value;
    if (starts_with(name, "-iwithprefix"))
        folder = arena_format(arena, "%s%s", search->prefix ? search->prefix : "", folder);
    if (same(name, "-I") && same(folder, "-")) { // the folders so far are for quoted names only
        for (int i = 0; i < search->quote.count; i++)
            strings_add(&search->plain, arena, search->quote.items[i]);
        search->quote = search->plain;
        search->plain = (struct strings){0};
    } else if (is_among(name, "-I -iwithprefixbefore")) {
        strings_add(&search->plain, arena, folder);
    } else if (same(name, "-iquote")) {
        strings_add(&search->quote, arena, folder);
    } else if (is_among(name, "-isystem -iwithprefix")) {
        strings_add(&search->system, arena, folder);
    } else if (same(name, "-idirafter")) {
        strings_add(&search->after, arena, folder);
    } else if (same(name, "-iprefix")) {
        search->prefix = folder;
    } else if (is_among(name, "--sysroot -isysroot")) {
        search->sysroot = folder;
    }
    search->omits_standard |= same(name, "-nostdinc");
}

static void add_folders(const struct search_flags *search, struct arena *arena, struct strings *path,
                        const struct strings *folders)
{
    for (int i = 0; i < folders->count; i++) {
        const char *folder = folders->items[i];
        size_t mark = *folder == '=' ? 1 : starts_with(folder, "$SYSROOT") ? strlen("$SYSROOT") : 0;
        if (mark)
            folder = arena_format(arena, "%s%s", search->sysroot ? search->sysroot : "", folder + mark);
        strings_add(path, arena, *folder ? folder : ".");
    }
}

static void add_list(const struct search_flags *search, struct arena *arena, struct strings *path, const char *list)
{
    struct strings folders = {0};
    if (list && *list)
        add_pieces(&folders, arena, list, ":");
    add_folders(search, arena, path, &folders);
}

// A folder that is also a system folder is searched only in that place.
static void add_unless_system(struct arena *arena, struct strings *path, const struct strings *folders,
                              const struct table *system)
{
    for (int i = 0; i < folders->count; i++)
        if (!table_get(system, real_path(arena, folders->items[i])))
            strings_add(path, arena, folders->items[i]);
}

void set_search_path(const struct search_flags *search, struct unit *unit)
{
    struct arena *arena = &unit->arena;
    struct strings quote = {0}, plain = {0}, system = {0};
    add_folders(search, arena, &quote, &search->quote);
    add_folders(search, arena, &plain, &search->plain);
    add_list(search, arena, &plain, getenv("CPATH"));
    add_folders(search, arena, &system, &search->system);
    add_list(search, arena, &system, getenv("C_INCLUDE_PATH"));
    add_list(search, arena, &system, search->omits_standard ? NULL : "=/usr/local/include:=/usr/include");
    add_folders(search, arena, &system, &search->after);

    struct table is_system = {0};
    for (int i = 0; i < system.count; i++)
        table_set(&is_system, arena, real_path(arena, system.items[i]), unit);
    add_unless_system(arena, &unit->quote_folders, &quote, &is_system);
    add_unless_system(arena, &unit->include_folders, &plain, &is_system);
    for (int i = 0; i < system.count; i++)
        strings_add(&unit->include_folders, arena, system.items[i]);
}
