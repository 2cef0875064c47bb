// The C compiler's view of a saved file, with the flags that compile_commands.json gives it.
#include "base/files.h"
#include "driver/toolchain.h"
#include "lsp/lsp.h"
#include "temporary.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

// The flags

static const char *string_in(const json_t *entry, const char *name)
{
    const char *string = json_string_value(json_object_get(entry, name));
    return string ? string : "";
}

// The nearest in the file's folder or above, or in a folder `build` there.
static json_t *load_commands(struct arena *arena, const char *path)
{
    static const char *const names[] = {"compile_commands.json", "build/compile_commands.json"};
    while (*path == '/' && path[1]) {
        path = folder_of(arena, path);
        for (size_t i = 0; i < COUNT_OF(names); i++)
            if (is_file(join_path(arena, path, names[i])))
                return json_load_file(join_path(arena, path, names[i]), 0, NULL);
    }
    return NULL;
}

// meson and CMake list the translation, x.pc.c, in a folder of the build tree that is named after the source's.
static int likeness(struct arena *arena, const json_t *entry, const char *path)
{
    const char *file = join_path(arena, string_in(entry, "directory"), string_in(entry, "file"));
    const char *folder = folder_of(arena, path);
    int nearness = strstr(file, arena_format(arena, "/%s/", base_name(folder))) != NULL;
    if (is_same_file(file, path))
        return 6;
    if (same(base_name(file), arena_format(arena, "%s.c", base_name(path))))
        return 4 + nearness;
    return ends_with(file, ".pc.c") || ends_with(file, ".pc") ? 1 + nearness : 0;
}

static struct strings words_of(struct arena *arena, const json_t *entry)
{
    struct strings words = {0};
    const json_t *arguments = json_object_get(entry, "arguments");
    for (size_t i = 0; i < json_array_size(arguments); i++)
        if (json_is_string(json_array_get(arguments, i)))
            strings_add(&words, arena, json_string_value(json_array_get(arguments, i)));
    if (!arguments)
        split_words(arena, string_in(entry, "command"), &words);
    return words;
}

// Only what says how to read the source is taken, so that opening a folder runs nothing that it names.
static void take_flags(struct arena *arena, const json_t *entry, json_t *flags)
{
    static const char *const with_value[] = {"-D", "-U", "-I", "-iquote", "-isystem", "-idirafter", "-include"};
    struct strings words = words_of(arena, entry);
    for (int at = 1; at < words.count; at++) {
        const char *word = words.items[at];
        if (starts_with(word, "-std=") || (starts_with(word, "-W") && !strchr(word, ',')) ||
            starts_with(word, "-march=") || starts_with(word, "-mavx") ||
            is_among(word, "-pthread -fopenmp -pedantic -ansi -funsigned-char -fsigned-char"))
            json_array_append_new(flags, json_string(word));
        for (size_t i = 0; i < COUNT_OF(with_value); i++) {
            const char *value = starts_with(word, with_value[i]) ? word + strlen(with_value[i]) : NULL;
            if (value && (*value || (value = words.items[++at]))) {
                json_array_append_new(flags, json_string(with_value[i]));
                json_array_append_new(
                    flags, json_text(i < 2 ? value : join_path(arena, string_in(entry, "directory"), value)));
            }
        }
    }
}

json_t *find_flags(const char *path)
{
    struct arena arena = {0};
    json_t *commands = load_commands(&arena, path), *flags = json_array();
    const json_t *best = NULL;
    int best_likeness = 0;
    for (size_t i = 0; i < json_array_size(commands); i++) {
        int score = likeness(&arena, json_array_get(commands, i), path);
        if (score > best_likeness) {
            best_likeness = score;
            best = json_array_get(commands, i);
        }
    }
    take_flags(&arena, best, flags);
    json_decref(commands);
    arena_free(&arena);
    return flags;
}

void set_header_folders(const json_t *flags, struct unit *unit)
{
    struct search_flags search = {0};
    for (size_t i = 0; i + 1 < json_array_size(flags); i++) {
        const char *name = json_string_value(json_array_get(flags, i));
        const char *value = arena_format(&unit->arena, "%s", json_string_value(json_array_get(flags, i + 1)));
        notice_search_flag(&search, &unit->arena, (struct flag){.name = name, .value = value});
    }
    set_search_path(&search, unit);
}

// The messages

struct reader {
    struct arena *arena;
    const struct document *document;
    json_t *list, *last;
    bool last_has_place; // in this file
};

// Of the lexeme at that line and byte.
static json_t *range_at(const struct source *source, int line, int column)
{
    json_t *start = json_pack("{si si}", "line", line - 1, "character", 0);
    int offset = offset_of(source, start);
    json_decref(start);
    for (; column > 1 && offset < source->length && source->text[offset] != '\n'; column--)
        offset++;
    struct lexeme *lexeme = lexeme_before(source, offset + 1);
    if (lexeme->line == line && lexeme->kind != LEXEME_EDGE)
        return range_of(only(lexeme));
    return json_pack("{so so}", "start", position_at(source, offset, line), "end", position_at(source, offset, line));
}

static bool is_capcs_own(const struct unit *unit, const char *text)
{
    for (const struct diagnostic *at = unit->diagnostics; at; at = at->previous)
        if (same(at->first->text, text))
            return true;
    return false;
}

// A message about another file stands at the first of its notes that is about this one, or at the top.
static void take_message(struct reader *reader, const char *file, int line, int column, const char *kind,
                         const char *text)
{
    const struct unit *unit = reader->document->unit;
    bool is_here = same(file, reader->document->path);
    if (same(kind, "note")) {
        if (reader->last && !reader->last_has_place && is_here)
            json_object_set_new(reader->last, "range", range_at(unit->source, line, column));
        reader->last_has_place |= is_here;
        return;
    }
    reader->last =
        is_capcs_own(unit, text)
            ? NULL
            : json_pack("{so si ss so}", "range", range_at(unit->source, is_here ? line : 1, is_here ? column : 1),
                        "severity", same(kind, "warning") ? 2 : 1, "source", "cc", "message",
                        json_text(is_here ? text : arena_format(reader->arena, "in %s:%d: %s", file, line, text)));
    reader->last_has_place = is_here;
    json_array_append_new(reader->list, reader->last);
}

static void read_messages(struct reader *reader, char *text)
{
    regex_t form;
    regmatch_t parts[6];
    if (regcomp(&form, "^([^ ].*):([0-9]{1,9}):([0-9]{1,9}): (error|fatal error|warning|note): (.*)$", REG_EXTENDED) !=
        0)
        return;
    for (char *line; (line = strsep(&text, "\n"));) {
        if (regexec(&form, line, COUNT_OF(parts), parts, 0) != 0)
            continue;
        for (size_t i = 1; i < COUNT_OF(parts); i++)
            line[parts[i].rm_eo] = '\0';
        take_message(reader, line, (int)strtol(line + parts[2].rm_so, NULL, 10),
                     (int)strtol(line + parts[3].rm_so, NULL, 10), line + parts[4].rm_so, line + parts[5].rm_so);
    }
    regfree(&form);
}

static int check_syntax(struct arena *arena, const json_t *flags, const char *extra, const char *path, const char *log)
{
    const char *capc = join_path(arena, folder_of(arena, real_path(arena, "/proc/self/exe")), "capc");
    const char *const start[] = {"timeout", "60", "env", "LC_ALL=C", capc, "-fsyntax-only", "-fdiagnostics-color=never",
                                 "-Wall",   extra};
    struct strings command = {0};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        strings_add(&command, arena, start[i]);
    for (size_t i = 0; i < json_array_size(flags); i++)
        strings_add(&command, arena, json_string_value(json_array_get(flags, i)));
    add_pieces(&command, arena, "-x c", " ");
    strings_add(&command, arena, path);
    return run_command(&command, "/dev/null", log);
}

// clang counts columns in bytes. gcc does when it is asked to, by a flag that clang refuses.
static const char *byte_columns(struct arena *arena)
{
    static const char gcc_flag[] = "-fdiagnostics-column-unit=byte", *choice;
    if (!choice)
        choice = check_syntax(arena, NULL, gcc_flag, "/dev/null", "/dev/null") == 0 ? gcc_flag : "-Wall";
    return choice;
}

static bool is_saved(struct arena *arena, const struct document *document)
{
    const struct source *saved = is_file(document->path) ? load_source(arena, document->path) : NULL;
    return saved && same(saved->text, document->unit->source->text);
}

json_t *run_compiler(const struct document *document)
{
    struct arena arena = {0};
    struct problem problem;
    struct reader reader = {&arena, document, .list = json_array()};
    bool is_worth_it = document->unit->error_count == 0 && is_cap_source(document->path) && is_saved(&arena, document);
    const char *scratch = is_worth_it ? temporary_folder(NULL, &problem) : NULL;
    if (scratch) {
        const char *log = join_path(&arena, scratch, "messages");
        struct text text = {0};
        check_syntax(&arena, document->flags, byte_columns(&arena), document->path, log);
        read_file(log, &text);
        read_messages(&reader, text_finish(&text, &arena));
        temporary_remove(scratch);
    }
    arena_free(&arena);
    return reader.list;
}
