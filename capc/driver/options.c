// Reads capc's command line.
#include "driver/options.h"

#include "base/files.h"
#include "driver/dependencies.h"
#include "problem.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] = "Usage: capc [OPTION]... FILE...\n"
                           "Translate CAP sources (.pc) into C, compile them, and link them with the CAP runtime.\n"
                           "C sources, objects, libraries and the C compiler's own options may be mixed in.\n"
                           "\n"
                           "Options:\n"
                           "  -o FILE                    write the output to FILE\n"
                           "  -c                         compile, but do not link\n"
                           "  --emit-c                   only translate, to standard output unless -o is given\n"
                           "  -P                         with --emit-c, leave out the #line directives, for reading\n"
                           "  --graph[=OPERATION]        draw the schedules, or one of them, as Graphviz DOT\n"
                           "  -I FOLDER                  look in FOLDER for .ph and .h headers\n"
                           "  -MD, -MMD                  also write a makefile rule that lists the headers\n"
                           "  -MF FILE                   write that rule to FILE\n"
                           "  -fsanitize=cap             check CAP's rules, and memory, while the program runs\n"
                           "  -fdiagnostics-color=WHEN   colour messages: auto, always or never\n"
                           "  --verbose                  print each command before running it\n"
                           "  --help                     print this help and exit\n"
                           "  --version                  print the version and exit\n"
                           "\n"
                           "The C compiler is $CC, or cc. It is given -O2 unless another -O option is given.\n"
                           "\n"
                           "Examples:\n"
                           "  capc farm.pc -o farm\n"
                           "  capc -g -Wall farm.pc kernels.c -o farm -lpng\n"
                           "  capc --graph farm.pc | dot -Tsvg > farm.svg\n";

void fail(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("capc: error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs(status == STATUS_USAGE ? "\nTry 'capc --help'.\n" : "\n", stderr);
    va_end(arguments);
    exit(status);
}

static _Noreturn void print_and_exit(const char *text)
{
    fputs(text, stdout);
    cli_flush_stdout();
    exit(0);
}

bool is_cap_source(const char *path)
{
    return has_extension(path, ".pc") || has_extension(path, ".ph");
}

static void notice_mode(struct options *options, const char *name)
{
    static const char *const flags[] = {[MODE_LINK] = "",           [MODE_OBJECT] = "-c",
                                        [MODE_ASSEMBLY] = "-S",     [MODE_SYNTAX] = "-fsyntax-only",
                                        [MODE_PREPROCESS] = "-E",   [MODE_DEPENDENCIES] = "-M -MM",
                                        [MODE_EMIT_C] = "--emit-c", [MODE_GRAPH] = "--graph"};
    for (size_t mode = options->mode + 1; mode < COUNT_OF(flags); mode++) {
        if (is_among(name, flags[mode])) {
            options->mode = (enum mode)mode;
            options->mode_flag = name;
        }
    }
}

static void notice_preprocessor_flag(struct options *options, struct flag flag)
{
    struct dependency_options *dependencies = &options->dependencies;
    dependencies->is_wanted |= is_among(flag.name, "-M -MM -MD -MMD");
    dependencies->wants_phony_rules |= same(flag.name, "-MP");
    if (is_among(flag.name, "-MF -MD -MMD") && flag.value)
        strings_add(&dependencies->files, &options->arena, flag.value);
    if (is_among(flag.name, "-MT -MQ"))
        strings_add(&dependencies->targets, &options->arena,
                    same(flag.name, "-MQ") ? escape_for_make(&options->arena, flag.value) : flag.value);
    if (is_among(flag.name, "-include -imacros") && is_cap_source(flag.value))
        fail(STATUS_USAGE, "%s gives '%s' to the C compiler, which cannot read CAP: #include it in the source",
             flag.name, flag.value);
    options->omits_line_directives |= same(flag.name, "-P");
    notice_search_flag(&options->search, &options->arena, flag);
}

static void notice_message_flag(struct options *options, const char *name)
{
    if (is_among(name, "-fdiagnostics-color -fdiagnostics-color=always -fcolor-diagnostics"))
        options->in_colour = true;
    if (is_among(name, "-fno-diagnostics-color -fdiagnostics-color=never -fno-color-diagnostics "
                       "-fdiagnostics-plain-output"))
        options->in_colour = false;
    if (is_among(name, "-Werror -Wno-error") && !options->has_own_warning_choice)
        options->fails_on_warnings = same(name, "-Werror");
    options->hides_warnings |= same(name, "-w");
}

static void notice_compiler_flag(struct options *options, struct flag flag)
{
    const char *name = flag.name;
    if (same(name, "-o"))
        options->output = flag.value;
    if (same(name, "-dumpdir"))
        options->dependencies.dump_folder = flag.value;
    if (same(name, "-dumpbase"))
        options->dependencies.dump_base = flag.value;
    if (starts_with(name, "-ffile-prefix-map=") || starts_with(name, "-fdebug-prefix-map="))
        strings_add(&options->prefix_maps, &options->arena, strchr(name, '=') + 1);
    if (starts_with(name, "-fsanitize=") && strstr(name, "thread"))
        options->sanitizes_threads = true;
    if (starts_with(name, "-fno-sanitize=") && (strstr(name, "thread") || strstr(name, "all")))
        options->sanitizes_threads = false;
    options->sets_optimisation |= starts_with(name, "-O");
    options->makes_library |= same(name, "-shared");
    options->links_statically |= is_among(name, "-static -static-pie");
    options->omits_libraries |= is_among(name, "-r -nostdlib -nodefaultlibs");
    options->names_library |= same(name, "-l");
    options->asks_compiler |= is_among(name, "-v -### -Xlinker --target-help") || starts_with(name, "-Wl,") ||
                              starts_with(name, "-dump") || starts_with(name, "--help=") || strstr(name, "-print-");
}

// The C compiler has few long options, so one that is nearly capc's own is a slip.
static void reject_misspelt_option(const char *word)
{
    static const char *const own[] = {"--emit-c", "--graph", "--help", "--version", "--verbose"};
    struct guess guess = {.wrong = word};
    for (size_t i = 0; i < COUNT_OF(own); i++)
        guess_offer(&guess, own[i]);
    if (starts_with(word, "--cap-"))
        fail(STATUS_USAGE, "'%s' is an option of the program that capc builds, not of capc", word);
    if (guess.best && guess.distance <= 2 && (starts_with(word, "--") || same(word, guess.best + 1)))
        fail(STATUS_USAGE, "unknown option '%s'; did you mean '%s'?", word, guess.best);
}

// Returns whether the option is capc's own.
static bool read_own_flag(struct options *options, const char *name)
{
    if (is_among(name, "--help -h"))
        print_and_exit(help);
    if (same(name, "--version"))
        print_and_exit("capc " PROJECT_VERSION "\n");
    if (is_among(name, "--emit-c --graph")) {
        notice_mode(options, name);
    } else if (starts_with(name, "--graph=")) {
        options->graph_choice = strchr(name, '=') + 1;
        notice_mode(options, "--graph");
    } else if (is_among(name, "-Werror=cap -Wno-error=cap")) {
        options->has_own_warning_choice = true;
        options->fails_on_warnings = same(name, "-Werror=cap");
    } else if (same(name, "--verbose")) {
        options->is_verbose = true;
    } else {
        return false;
    }
    return true;
}

// Takes `cap` out of a list of sanitizers, which the C compiler would not know. Returns false if nothing is left.
static bool read_sanitizers(struct options *options, struct flag *flag)
{
    bool turns_on = starts_with(flag->name, "-fsanitize=");
    if (!turns_on && !starts_with(flag->name, "-fno-sanitize="))
        return true;
    struct strings names = {0};
    struct text rest = {0};
    add_pieces(&names, &options->arena, strchr(flag->name, '=') + 1, ",");
    for (int i = 0; i < names.count; i++) {
        if (is_among(names.items[i], turns_on ? "cap" : "cap all"))
            options->sanitizes_cap = turns_on;
        if (!same(names.items[i], "cap"))
            text_format(&rest, "%s%s", rest.length ? "," : turns_on ? "-fsanitize=" : "-fno-sanitize=", names.items[i]);
    }
    flag->name = flag->words.items[0] = text_finish(&rest, &options->arena);
    return *flag->name;
}

static void check_inputs(const struct options *options)
{
    bool only_translates = options->mode >= MODE_EMIT_C;
    int source_count = 0;
    if (!options->inputs && (only_translates || !(options->asks_compiler || options->names_library)))
        fail(STATUS_USAGE, "no input files");
    if (options->output && (is_cap_source(options->output) || !*options->output))
        fail(STATUS_USAGE, "'%s' is no name for an output: -o comes before the file to write", options->output);
    for (const struct input *input = options->inputs; input; input = input->next) {
        bool is_source = is_cap_source(input->path) || has_extension(input->path, ".c") || input->language;
        source_count += is_source;
        if (only_translates && !is_source)
            fail(STATUS_USAGE, "%s takes sources, whose names end in .pc", options->mode_flag);
        if (has_extension(input->path, ".ph") && options->mode != MODE_SYNTAX)
            fail(STATUS_USAGE, "'%s' is a header: #include it in a .pc file", input->path);
        if (options->output && is_same_file(input->path, options->output))
            fail(STATUS_USAGE, "the output '%s' would replace the input", options->output);
    }
    if (options->mode == MODE_EMIT_C && source_count > 1)
        fail(STATUS_USAGE, "--emit-c translates one file at a time");
    if (options->mode != MODE_LINK && options->mode != MODE_SYNTAX && !only_translates && options->output &&
        source_count > 1)
        fail(STATUS_USAGE, "with %s, -o can name the output of only one source", options->mode_flag);
}

static void read_flags(struct options *options, const char *const *words, struct strings *preprocessor_words)
{
    struct arena *arena = &options->arena;
    struct input **last = &options->inputs;
    for (const char *language = NULL; words && *words;) {
        struct flag flag = take_flag(arena, &words, false);
        if (!flag.name) {
            *last = NEW(arena, struct input);
            **last =
                (struct input){.path = flag.value, .language = language, .position = options->compiler_words.count};
            last = &(*last)->next;
        } else if (read_own_flag(options, flag.name) || !read_sanitizers(options, &flag)) {
            continue;
        } else if (same(flag.name, "-x")) {
            language = same(flag.value, "none") ? NULL : flag.value;
        } else if (same(flag.name, "-Xpreprocessor")) {
            strings_add(preprocessor_words, arena, flag.value);
        } else if (starts_with(flag.name, "-Wp,")) {
            add_pieces(preprocessor_words, arena, flag.name + strlen("-Wp,"), ",");
        } else {
            reject_misspelt_option(flag.name);
            notice_mode(options, flag.name);
            notice_preprocessor_flag(options, flag);
            notice_message_flag(options, flag.name);
            notice_compiler_flag(options, flag);
        }
        for (int i = 0; i < flag.words.count; i++)
            strings_add(&options->compiler_words, arena, flag.words.items[i]);
    }
}

void read_options(struct options *options, int count, char **words)
{
    const char *terminal = getenv("TERM"), *no_colour = getenv("NO_COLOR");
    options->in_colour = isatty(STDERR_FILENO) && !(no_colour && *no_colour) && !(terminal && same(terminal, "dumb"));
    struct strings given = {.items = (const char **)words + 1, .count = count - 1}, preprocessor_words = {0};
    options->has_response_file = expand_response_files(&options->arena, &given);
    read_flags(options, given.items, &preprocessor_words);
    for (const char *const *rest = preprocessor_words.items; rest && *rest;) {
        struct flag flag = take_flag(&options->arena, &rest, true);
        if (flag.name)
            notice_preprocessor_flag(options, flag);
    }
    check_inputs(options);
    if (options->sanitizes_cap && (options->makes_library || options->sanitizes_threads))
        fail(STATUS_USAGE, "-fsanitize=cap does not go with %s",
             options->makes_library ? "-shared: link the objects into the program itself" : "-fsanitize=thread");
}
