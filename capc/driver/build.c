// Drives the C compiler: one run for each source, and one to link.
#include "driver/build.h"

#include "base/diagnostics.h"
#include "base/files.h"
#include "driver/dependencies.h"
#include "driver/toolchain.h"
#include "output.h"
#include "temporary.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct builder {
    struct options *options;
    struct arena *arena;
    struct toolchain toolchain;
    const char *scratch; // a temporary folder
};

bool print_diagnostics(const struct options *options, struct unit *unit)
{
    bool is_sound = unit->error_count == 0;
    struct text text = {0};
    format_diagnostics(unit, options->in_colour, &text);
    const char *messages = text_finish(&text, &unit->arena);
    if (!is_sound || !options->hides_warnings)
        fputs(messages, stderr);
    return is_sound;
}

void write_file(const char *path, const char *bytes, size_t length)
{
    struct problem problem;
    struct output *output = output_open(path, &problem);
    if (!output || !output_write(output, bytes, length, &problem) || !output_commit(output, &problem))
        fail(STATUS_FAILURE, "%s", problem.text);
}

static void add(const struct builder *builder, struct strings *command, const char *word)
{
    strings_add(command, builder->arena, word);
}

static void add_pair(const struct builder *builder, struct strings *command, const char *flag, const char *value)
{
    add(builder, command, flag);
    add(builder, command, value);
}

static void add_all(const struct builder *builder, struct strings *command, const struct strings *words)
{
    for (int i = 0; i < words->count; i++)
        add(builder, command, words->items[i]);
}

// The command writes into a folder beside the output, so that a failure leaves an older output as it was.
static bool run_with_output(const struct builder *builder, struct strings *command, const char *output,
                            const char *error_path)
{
    struct stat status;
    bool exists = stat(output, &status) == 0;
    if (exists && S_ISDIR(status.st_mode))
        fail(STATUS_FAILURE, "cannot write '%s': it is a folder", output);
    bool is_direct = (exists && !S_ISREG(status.st_mode)) || same(output, "-") || starts_with(output, "/dev/std") ||
                     starts_with(output, builder->scratch) || builder->options->makes_side_files;
    if (is_direct) {
        add_pair(builder, command, "-o", output);
        return run_command(builder->options, command, error_path);
    }
    struct problem problem;
    const char *folder =
        temporary_folder(join_path(builder->arena, folder_of(builder->arena, output), ".capc-"), &problem);
    if (!folder)
        fail(STATUS_FAILURE, "cannot write '%s': %s", output,
             strrchr(problem.text, ':') ? strrchr(problem.text, ':') + 2 : problem.text);
    const char *draft = join_path(builder->arena, folder, base_name(output));
    add_pair(builder, command, "-o", draft);
    bool has_succeeded = run_command(builder->options, command, error_path);
    if (has_succeeded && is_file(draft) && rename(draft, output) != 0)
        fail(STATUS_FAILURE, "cannot write '%s': %s", output, strerror(errno));
    temporary_remove(folder);
    return has_succeeded;
}

static const char *read_scratch_file(const struct builder *builder, const char *path)
{
    struct text text = {0};
    read_file(path, &text);
    return text_finish(&text, builder->arena);
}

// Compiling

// The translation bears the source's name, and debugging information puts it in the source's folder.
static const char *add_translation(const struct builder *builder, struct strings *command, struct unit *unit)
{
    struct arena *arena = builder->arena;
    const char *source = unit->source->path, *folder = folder_of(arena, source);
    const char *path = join_path(arena, builder->scratch, base_name(source));
    struct emit_options emit_options = {arena_format(arena, "%s.c", source), folder, true, false};
    struct text text = {0};
    emit_unit(unit, &emit_options, &text);
    if (!print_diagnostics(builder->options, unit))
        exit(STATUS_FAILURE);
    write_file(path, text.bytes, text.length);
    free(text.bytes);
    add_pair(builder, command, "-iquote", folder);
    if (!strchr(folder, '='))
        add(builder, command, arena_format(arena, "-ffile-prefix-map=%s=%s", builder->scratch, folder));
    return path;
}

static void write_rule(const struct builder *builder, const struct input *input, const char *rule_path,
                       const char *compiled, const char *target)
{
    struct options *options = builder->options;
    const char *rule = read_scratch_file(builder, rule_path), *path = options->dependencies.file;
    if (input->unit)
        rule = mend_rule(options, input->unit, rule, compiled);
    if (!path && options->mode == MODE_DEPENDENCIES)
        path = options->output ? options->output : "-";
    write_file(path ? path : with_extension(builder->arena, target, ".d"), rule, strlen(rule));
}

// With no `output`, the compiler writes to standard output or nothing. `target` is what a makefile rule is for.
static bool compile(const struct builder *builder, const struct input *input, const char *output, const char *target)
{
    struct options *options = builder->options;
    const struct dependency_options *dependencies = &options->dependencies;
    const char *rule_path = join_path(builder->arena, builder->scratch, "rule.d");
    struct strings command = start_command(options);
    const char *compiled = input->unit ? add_translation(builder, &command, input->unit) : input->path;
    add_all(builder, &command, &options->compile_flags);
    add_pair(builder, &command, "-I", builder->toolchain.include_folder);
    add(builder, &command, options->mode == MODE_LINK ? "-c" : options->mode_flag);
    if (dependencies->flag) {
        add(builder, &command, dependencies->flag);
        add_pair(builder, &command, "-MF", rule_path);
        add_pair(builder, &command, "-MT", rule_targets(options, target));
        if (dependencies->wants_phony_rules)
            add(builder, &command, "-MP");
    }
    if (input->unit || input->language)
        add_pair(builder, &command, "-x", input->unit ? "c" : input->language);
    add(builder, &command, compiled);
    if (!(output ? run_with_output(builder, &command, output, NULL) : run_command(options, &command, NULL)))
        return false;
    if (dependencies->flag)
        write_rule(builder, input, rule_path, compiled, target);
    return true;
}

static bool compile_without_linking(const struct builder *builder, const struct input *input)
{
    enum mode mode = builder->options->mode;
    const char *usual = with_extension(builder->arena, base_name(input->path), mode == MODE_ASSEMBLY ? ".s" : ".o");
    const char *output = builder->options->output;
    if (mode == MODE_DEPENDENCIES || mode == MODE_SYNTAX)
        return compile(builder, input, NULL, usual);
    if (!output && mode != MODE_PREPROCESS)
        output = usual;
    return compile(builder, input, output, output ? output : usual);
}

// Linking

static const char *object_for(const struct builder *builder, const struct input *input, const char *program)
{
    const char *name = with_extension(builder->arena, base_name(input->path), ".o");
    if (builder->options->makes_side_files)
        return arena_format(builder->arena, "%s-%s", program, name);
    return arena_format(builder->arena, "%s/%d-%s", builder->scratch, input->link_position, name);
}

static bool link_program(const struct builder *builder, const char *program)
{
    struct options *options = builder->options;
    struct strings command = start_command(options);
    const char *error_path = join_path(builder->arena, builder->scratch, "link.txt");
    add_all(builder, &command, &options->link_words);
    add_runtime_library(options, &builder->toolchain, &command);
    bool has_succeeded = run_with_output(builder, &command, program, error_path);
    explain_link_messages(options, read_scratch_file(builder, error_path));
    return has_succeeded;
}

static bool compile_and_link(const struct builder *builder)
{
    struct options *options = builder->options;
    const char *program = options->output ? options->output : "a.out";
    bool has_succeeded = true;
    for (const struct input *input = options->sources; input; input = input->next) {
        const char *object = options->link_words.items[input->link_position] = object_for(builder, input, program);
        has_succeeded &= compile(builder, input, object, program);
    }
    has_succeeded = has_succeeded && link_program(builder, program);
    for (const struct input *input = options->sources; input; input = input->next)
        unlink(options->link_words.items[input->link_position]);
    return has_succeeded;
}

bool build(struct options *options)
{
    struct problem problem;
    struct builder builder = {options, &options->arena, find_toolchain(&options->arena),
                              temporary_folder(NULL, &problem)};
    if (!builder.scratch)
        fail(STATUS_FAILURE, "%s", problem.text);
    bool has_succeeded = true;
    if (options->mode == MODE_LINK)
        has_succeeded = compile_and_link(&builder);
    else
        for (const struct input *input = options->sources; input; input = input->next)
            has_succeeded &= compile_without_linking(&builder, input);
    temporary_remove(builder.scratch);
    return has_succeeded;
}
