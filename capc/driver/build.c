#include "driver/build.h"

#include "base/diagnostics.h"
#include "base/files.h"
#include "driver/dependencies.h"
#include "driver/old_outputs.h"
#include "driver/toolchain.h"
#include "driver/translation.h"
#include "output.h"
#include "temporary.h"

#include <string.h>
#include <unistd.h>

bool print_diagnostics(const struct options *options, struct unit *unit)
{
    bool is_sound = unit->error_count == 0;
    struct text text = {0};
    format_diagnostics(unit, options->in_colour, &text);
    const char *messages = text_finish(&text, &unit->arena);
    if (is_sound && (options->hides_warnings || !*messages))
        return true;
    fputs(messages, stderr);
    if (is_sound && options->fails_on_warnings)
        fputs("capc: error: -Werror makes these warnings errors; -Wno-error=cap allows them\n", stderr);
    return is_sound && !options->fails_on_warnings;
}

void write_file(const char *path, const char *bytes, size_t length)
{
    struct problem problem;
    struct output *output = output_open(path, &problem);
    if (!output || !output_write(output, bytes, length, &problem) || !output_commit(output, &problem))
        fail(STATUS_FAILURE, "%s", problem.text);
}

static void add_pair(struct options *options, struct strings *words, const char *flag, const char *value)
{
    strings_add(words, &options->arena, flag);
    strings_add(words, &options->arena, value);
}

static void add_users_words(struct options *options, struct strings *words)
{
    const struct input *input = options->inputs;
    bool has_changed_language = false;
    for (int i = 0; i < options->compiler_words.count; i++) {
        const char *word = options->compiler_words.items[i];
        if (input && input->position == i) {
            if (input->unit || has_changed_language)
                add_pair(options, words, "-x", input->language ? input->language : input->unit ? "c" : "none");
            has_changed_language = input->unit;
            word = input->unit ? input->translation : word;
            input = input->next;
        }
        strings_add(words, &options->arena, word);
    }
}

// Headers alone are precompiled, and a question such as -dumpversion is only answered.
static bool will_link(const struct options *options)
{
    if (options->mode != MODE_LINK)
        return false;
    for (const struct input *input = options->inputs; input; input = input->next)
        if (!(input->language ? ends_with(input->language, "-header") : has_extension(input->path, ".h")))
            return true;
    return options->names_library;
}

// All that follows the compiler's name.
static struct strings arguments_for(struct options *options, const char *scratch)
{
    struct strings words = {0};
    struct toolchain toolchain = find_toolchain(&options->arena);
    for (struct input *input = options->inputs; input; input = input->next)
        if (input->unit)
            write_translation(options, input, scratch, &words);
    // Messages pass through a file when linking, where the compiler would see no terminal.
    if (will_link(options) && options->in_colour)
        strings_add(&words, &options->arena, "-fdiagnostics-color=always");
    add_users_words(options, &words);
    add_pair(options, &words, "-I", toolchain.include_folder);
    if (will_link(options) && !options->omits_libraries)
        add_runtime_library(options, &toolchain, &words);
    return words;
}

static struct strings command_for(struct options *options, const char *scratch)
{
    struct arena *arena = &options->arena;
    struct strings command = start_command(options), arguments = arguments_for(options, scratch);
    int first_argument = command.count;
    for (int i = 0; i < arguments.count; i++)
        strings_add(&command, arena, arguments.items[i]);
    for (int i = 0; options->is_verbose && i < command.count; i++)
        fprintf(stderr, "%s%c", command.items[i], i + 1 < command.count ? ' ' : '\n');
    if (options->has_response_file) { // it may be there because the line is too long
        const char *path = join_path(arena, scratch, "arguments"), *text = response_file_text(arena, arguments.items);
        write_file(path, text, strlen(text));
        command.count = first_argument;
        strings_add(&command, arena, arena_format(arena, "@%s", path));
        command.items[command.count] = NULL;
    }
    return command;
}

static const char *text_of(struct arena *arena, const char *path)
{
    struct text text = {0};
    read_file(path, &text);
    return text_finish(&text, arena);
}

int build(struct options *options)
{
    struct arena *arena = &options->arena;
    struct problem problem;
    const char *scratch = temporary_folder(NULL, &problem);
    if (!scratch)
        fail(STATUS_FAILURE, "%s", problem.text);
    const char *rules_path = prints_rules(options) ? join_path(arena, scratch, "rules") : NULL;
    const char *messages_path = will_link(options) ? join_path(arena, scratch, "messages") : NULL;

    struct strings command = command_for(options, scratch);
    const struct old_output *old_outputs = hold_old_outputs(options);
    int status = run_command(&command, rules_path, messages_path);
    if (messages_path)
        explain_link_messages(options, text_of(arena, messages_path));
    restore_old_outputs(old_outputs);
    mend_rule_files(options);
    if (rules_path) {
        const char *rules = mend_rules(options, text_of(arena, rules_path));
        write_file("-", rules, strlen(rules));
    }
    temporary_remove(scratch);
    return status;
}
