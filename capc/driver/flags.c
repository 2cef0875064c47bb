#include "driver/flags.h"

#include "base/files.h"
#include "driver/options.h"
#include "problem.h"

#include <ctype.h>
#include <string.h>

// gcc's own limit. It ends a file that names itself.
enum { MOST_RESPONSE_FILES = 2000 };

// Options whose value is joined to them or is the next word. One that begins another comes after it.
static const char *const joinable[] = {"-o",           "-x",
                                       "-I",           "-D",
                                       "-U",           "-A",
                                       "-L",           "-l",
                                       "-B",           "-F",
                                       "-MF",          "-MT",
                                       "-MQ",          "-MJ",
                                       "-include",     "-imacros",
                                       "-iquote",      "-isystem",
                                       "-idirafter",   "-isysroot",
                                       "-iprefix",     "-iwithprefixbefore",
                                       "-iwithprefix", "-imultilib"};

// Options whose value is the next word, where it is not joined in some way that capc need not understand.
static const char separate[] =
    "-T -Tbss -Tdata -Ttext -u -z -e -Xlinker -Xpreprocessor -Xassembler -aux-info -dumpbase -dumpbase-ext -dumpdir "
    "-specs -wrapper -imultiarch --param --sysroot --specs --std --assert --define-macro --undefine-macro --dump "
    "--entry --for-assembler --for-linker --force-link --library-directory --prefix --print-file-name "
    "--print-prog-name --dumpbase-ext --embed-dir --embed-directory "
    "-Xclang -Xanalyzer -mllvm -target -arch -include-pch -isystem-after -ivfsoverlay -resource-dir -rpath --config "
    "--serialize-diagnostics";

static const char *const long_names[][2] = {{"--output", "-o"},
                                            {"--language", "-x"},
                                            {"--compile", "-c"},
                                            {"--assemble", "-S"},
                                            {"--preprocess", "-E"},
                                            {"--dependencies", "-M"},
                                            {"--user-dependencies", "-MM"},
                                            {"--write-dependencies", "-MD"},
                                            {"--write-user-dependencies", "-MMD"},
                                            {"--syntax-only", "-fsyntax-only"},
                                            {"--include", "-include"},
                                            {"--imacros", "-imacros"},
                                            {"--include-directory", "-I"},
                                            {"--include-directory-after", "-idirafter"},
                                            {"--include-prefix", "-iprefix"},
                                            {"--include-with-prefix", "-iwithprefix"},
                                            {"--include-with-prefix-after", "-iwithprefix"},
                                            {"--include-with-prefix-before", "-iwithprefixbefore"},
                                            {"--sysroot", "--sysroot"},
                                            {"--no-standard-includes", "-nostdinc"},
                                            {"--no-standard-libraries", "-nostdlib"},
                                            {"--no-line-commands", "-P"},
                                            {"--no-warnings", "-w"},
                                            {"--optimize", "-O"},
                                            {"--shared", "-shared"},
                                            {"--static", "-static"},
                                            {"--static-pie", "-static-pie"},
                                            {"--dumpbase", "-dumpbase"},
                                            {"--dumpdir", "-dumpdir"}};

void add_pieces(struct strings *strings, struct arena *arena, const char *text, const char *separators)
{
    do {
        size_t length = strcspn(text, separators);
        strings_add(strings, arena, arena_copy(arena, text, length));
        text += length;
    } while (*text++);
}

void split_words(struct arena *arena, const char *text, struct strings *words)
{
    while (*(text += strspn(text, " \t\n\r\f\v"))) {
        struct text word = {0};
        for (char quote = 0; *text && (quote || !isspace((unsigned char)*text)); text++) {
            if (*text == '\\' && text[1])
                text_add(&word, ++text, 1);
            else if (quote ? *text == quote : *text == '"' || *text == '\'')
                quote = quote ? 0 : *text;
            else
                text_add(&word, text, 1);
        }
        strings_add(words, arena, text_finish(&word, arena));
    }
}

static void expand(struct arena *arena, const struct strings *words, struct strings *expanded, int *files)
{
    for (int i = 0; i < words->count; i++) {
        struct text text = {0};
        struct strings inner = {0};
        bool is_response = *words->items[i] == '@' && read_file(words->items[i] + 1, &text);
        const char *contents = text_finish(&text, arena);
        if (!is_response) {
            strings_add(expanded, arena, words->items[i]);
            continue;
        }
        if (++*files > MOST_RESPONSE_FILES)
            fail(STATUS_USAGE, "more than %d response files: does '%s' name itself?", MOST_RESPONSE_FILES,
                 words->items[i] + 1);
        split_words(arena, contents, &inner);
        expand(arena, &inner, expanded, files);
    }
}

bool expand_response_files(struct arena *arena, struct strings *words)
{
    struct strings expanded = {0};
    int files = 0;
    expand(arena, words, &expanded, &files);
    *words = expanded;
    return files > 0;
}

const char *response_file_text(struct arena *arena, const char *const *words)
{
    struct text text = {0};
    for (; *words; words++) {
        text_format(&text, "\"");
        for (const char *at = *words; *at; at++)
            text_format(&text, "%s%c", strchr("\"\\", *at) ? "\\" : "", *at);
        text_format(&text, "\"\n");
    }
    return text_finish(&text, arena);
}

static void shorten(struct flag *flag)
{
    for (size_t i = 0; i < COUNT_OF(long_names); i++) {
        const char *rest = starts_with(flag->name, long_names[i][0]) ? flag->name + strlen(long_names[i][0]) : "?";
        if (!*rest || *rest == '=') {
            flag->name = long_names[i][1];
            flag->value = *rest ? rest + 1 : NULL;
            return;
        }
    }
}

// Returns whether the option has a value.
static bool part_from_value(struct flag *flag)
{
    if (is_among(flag->name, separate))
        return true;
    for (size_t i = 0; i < COUNT_OF(joinable); i++) {
        if (!starts_with(flag->name, joinable[i]))
            continue;
        if (!same(flag->name, joinable[i]))
            flag->value = flag->name + strlen(joinable[i]);
        flag->name = joinable[i];
        return true;
    }
    return false;
}

struct flag take_flag(struct arena *arena, const char *const **words, bool is_for_preprocessor)
{
    struct flag flag = {.name = *(*words)++};
    strings_add(&flag.words, arena, flag.name);
    if (*flag.name != '-' || !flag.name[1])
        return (struct flag){NULL, flag.name, flag.words};
    shorten(&flag);
    bool has_value = part_from_value(&flag) || (is_for_preprocessor && is_among(flag.name, "-MD -MMD"));
    if (has_value && !flag.value) {
        if (!(flag.value = **words))
            fail(STATUS_USAGE, "%s needs a value", flag.words.items[0]);
        strings_add(&flag.words, arena, *(*words)++);
    }
    return flag;
}
