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

// The C compiler's options whose value may be the next word.
static const char valued_flags[] = "-o -x -I -D -U -L -l -B -T -u -z -e -MF -MT -MQ -include -imacros -iquote -isystem "
                                   "-idirafter -isysroot -iprefix -Xlinker -Xpreprocessor -Xassembler -Xclang -mllvm "
                                   "--param --sysroot -target";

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

// One option, whether its value was joined to it or came as the next word.
struct flag {
    const char *word, *next_word;
};

static const char *value_of(struct flag flag, const char *name)
{
    if (flag.next_word)
        return same(flag.word, name) ? flag.next_word : NULL;
    return starts_with(flag.word, name) ? flag.word + strlen(name) : NULL;
}

static void add_flag(struct options *options, struct strings *list, struct flag flag)
{
    strings_add(list, &options->arena, flag.word);
    if (flag.next_word)
        strings_add(list, &options->arena, flag.next_word);
}

static bool read_mode(struct options *options, const char *word)
{
    static const struct {
        const char *flag;
        enum mode mode;
    } modes[] = {{"-c", MODE_OBJECT},       {"-S", MODE_ASSEMBLY},      {"-E", MODE_PREPROCESS},
                 {"-M", MODE_DEPENDENCIES}, {"-MM", MODE_DEPENDENCIES}, {"-fsyntax-only", MODE_SYNTAX},
                 {"--emit-c", MODE_EMIT_C}, {"--graph", MODE_GRAPH}};
    if (starts_with(word, "--graph=")) {
        options->graph_choice = strchr(word, '=') + 1;
        word = "--graph";
    }
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        if (!same(word, modes[i].flag))
            continue;
        if (modes[i].mode == MODE_DEPENDENCIES)
            options->dependencies.flag = word;
        if (modes[i].mode > options->mode) { // as with cc, the one that stops earliest wins
            options->mode = modes[i].mode;
            options->mode_flag = word;
        }
        return true;
    }
    return false;
}

static bool read_dependency_flag(struct options *options, struct flag flag)
{
    struct dependency_options *dependencies = &options->dependencies;
    if (is_among(flag.word, "-MD -MMD"))
        dependencies->flag = flag.word;
    else if (same(flag.word, "-MP"))
        dependencies->wants_phony_rules = true;
    else if (value_of(flag, "-MF"))
        dependencies->file = value_of(flag, "-MF");
    else if (value_of(flag, "-MT"))
        strings_add(&dependencies->targets, &options->arena, value_of(flag, "-MT"));
    else if (value_of(flag, "-MQ"))
        strings_add(&dependencies->targets, &options->arena, escape_for_make(&options->arena, value_of(flag, "-MQ")));
    else
        return false;
    return true;
}

static void notice_compiler_flag(struct options *options, struct flag flag)
{
    const char *word = flag.word, *folder;
    if ((folder = value_of(flag, "-iquote")))
        strings_add(&options->quote_folders, &options->arena, folder);
    if ((folder = value_of(flag, "-I")) || (folder = value_of(flag, "-isystem")) ||
        (folder = value_of(flag, "-idirafter")))
        strings_add(&options->include_folders, &options->arena, folder);
    if (is_among(word, "-fdiagnostics-color -fdiagnostics-color=always -fcolor-diagnostics"))
        options->in_colour = true;
    if (is_among(word, "-fno-diagnostics-color -fdiagnostics-color=never -fno-color-diagnostics"))
        options->in_colour = false;
    options->sets_optimisation |= starts_with(word, "-O");
    options->sanitizes_threads |= starts_with(word, "-fsanitize=") && strstr(word, "thread");
    options->makes_library |= same(word, "-shared");
    options->makes_side_files |=
        is_among(word, "--coverage -ftest-coverage -fprofile-arcs -gsplit-dwarf -fstack-usage") ||
        starts_with(word, "-fprofile-generate") || starts_with(word, "-fprofile-use");
    options->omits_line_directives |= same(word, "-P");
    options->hides_warnings |= same(word, "-w");
}

// clang warns of options that a stage does not use.
static void pass_on(struct options *options, struct flag flag)
{
    const char *word = flag.word;
    bool only_links = starts_with(word, "-l") || starts_with(word, "-L") || starts_with(word, "-Wl,") ||
                      starts_with(word, "-static") || starts_with(word, "-fuse-ld") ||
                      is_among(word, "-Xlinker -T -u -z -e -s -r -shared -rdynamic -pie -no-pie");
    bool only_compiles = strchr("IDUi", word[1]) || starts_with(word, "-Wp,") || starts_with(word, "-Wa,") ||
                         is_among(word, "-Xpreprocessor -Xassembler -Xclang -mllvm");
    notice_compiler_flag(options, flag);
    if (!only_links)
        add_flag(options, &options->compile_flags, flag);
    if (!only_compiles)
        add_flag(options, &options->link_words, flag);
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

static void read_flag(struct options *options, struct flag flag)
{
    if (is_among(flag.word, "--help -h"))
        print_and_exit(help);
    if (same(flag.word, "--version"))
        print_and_exit("capc " PROJECT_VERSION "\n");
    if (read_mode(options, flag.word) || read_dependency_flag(options, flag))
        return;
    if (same(flag.word, "--verbose")) {
        options->is_verbose = true;
    } else if (value_of(flag, "-o")) {
        options->output = value_of(flag, "-o");
    } else {
        reject_misspelt_option(flag.word);
        pass_on(options, flag);
    }
}

static struct input *read_input(struct options *options, const char *path, const char *language)
{
    const char *extension = strrchr(base_name(path), '.');
    options->input_count++;
    strings_add(&options->link_words, &options->arena, path);
    bool is_cap = has_extension(path, ".pc") || has_extension(path, ".ph");
    if (!language && !is_cap && !(extension && is_among(extension, ".c .i .s .S .cc .cpp .cxx")))
        return NULL;
    struct input *input = NEW(&options->arena, struct input);
    *input = (struct input){.path = path, .language = language, .link_position = options->link_words.count - 1};
    options->source_count++;
    return input;
}

static void check_inputs(const struct options *options)
{
    bool only_translates = options->mode >= MODE_EMIT_C;
    if (options->input_count == 0)
        fail(STATUS_USAGE, "no input files");
    if (options->mode != MODE_LINK && options->source_count < options->input_count)
        fail(STATUS_USAGE, "%s takes sources, whose names end in .pc%s", options->mode_flag,
             only_translates ? "" : " or .c");
    if (options->mode == MODE_EMIT_C && options->source_count > 1)
        fail(STATUS_USAGE, "--emit-c translates one file at a time");
    if (options->mode != MODE_LINK && options->mode != MODE_GRAPH && options->output && options->source_count > 1)
        fail(STATUS_USAGE, "with %s, -o can name the output of only one source", options->mode_flag);
    if (options->output &&
        (has_extension(options->output, ".pc") || has_extension(options->output, ".ph") || !*options->output))
        fail(STATUS_USAGE, "'%s' is no name for an output: -o comes before the file to write", options->output);
    for (const struct input *input = options->sources; input; input = input->next) {
        if (has_extension(input->path, ".ph") && options->mode != MODE_SYNTAX)
            fail(STATUS_USAGE, "'%s' is a header: #include it in a .pc file", input->path);
        if (options->output && is_same_file(input->path, options->output))
            fail(STATUS_USAGE, "the output '%s' would replace the input", options->output);
    }
}

void read_options(struct options *options, int count, char **words)
{
    const char *language = NULL, *terminal = getenv("TERM"), *no_colour = getenv("NO_COLOR");
    struct input **last = &options->sources;
    options->in_colour = isatty(STDERR_FILENO) && !(no_colour && *no_colour) && !(terminal && same(terminal, "dumb"));
    for (int i = 1; i < count; i++) {
        struct flag flag = {words[i], NULL};
        if (*flag.word != '-' || !flag.word[1]) {
            if ((*last = read_input(options, flag.word, language)))
                last = &(*last)->next;
            continue;
        }
        if (is_among(flag.word, valued_flags) && !(flag.next_word = words[++i]))
            fail(STATUS_USAGE, "%s needs a value", flag.word);
        if (value_of(flag, "-x"))
            language = same(value_of(flag, "-x"), "none") ? NULL : value_of(flag, "-x");
        else
            read_flag(options, flag);
    }
    check_inputs(options);
}
