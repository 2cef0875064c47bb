// capc, the translator of CAP for C. It analyses every .pc source, and then emits C, draws, or runs the C compiler.
// unit.h lists the passes.
#include "base/files.h"
#include "driver/build.h"
#include "driver/dependencies.h"
#include "emit/graph.h"
#include "problem.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool analyse_input(struct options *options, struct input *input)
{
    struct unit *unit = input->unit = NEW(&options->arena, struct unit);
    set_search_path(&options->search, unit);
    struct source *source = load_source(&unit->arena, same(input->path, "-") ? "/dev/stdin" : input->path);
    if (!source)
        fail(STATUS_FAILURE, "cannot read '%s': %s", input->path, strerror(errno));
    analyse(unit, source);
    return print_diagnostics(options, unit);
}

static bool analyse_all(struct options *options)
{
    bool is_sound = true;
    for (struct input *input = options->inputs; input; input = input->next)
        if (is_cap_source(input->path) || options->mode >= MODE_EMIT_C)
            is_sound &= analyse_input(options, input);
    return is_sound;
}

static bool emit_c(struct options *options)
{
    struct arena *arena = &options->arena;
    struct unit *unit = options->inputs->unit;
    bool has_output = options->output && !same(options->output, "-");
    const char *name = has_output ? options->output : with_extension(arena, unit->source->path, ".c");
    struct text text = {0};
    emit_unit(unit, &(struct emit_options){name, folder_of(arena, name), false, options->omits_line_directives}, &text);
    bool is_sound = print_diagnostics(options, unit);
    if (is_sound)
        write_file(has_output ? name : "-", text.bytes, text.length);
    free(text.bytes);
    const struct dependency_options *dependencies = &options->dependencies;
    const struct strings *files = &dependencies->files;
    if (is_sound && (dependencies->is_wanted || files->count)) {
        const char *rule = translation_rule(options, unit, name);
        write_file(files->count ? files->items[files->count - 1] : with_extension(arena, name, ".d"), rule,
                   strlen(rule));
    }
    return is_sound;
}

static bool draw(struct options *options)
{
    struct graph graph = {.choice = options->graph_choice, .nearest.wrong = options->graph_choice};
    for (const struct input *input = options->inputs; input; input = input->next)
        draw_unit(&graph, input->unit);
    const char *text = finish_graph(&graph, &options->arena);
    if (graph.choice && graph.operations.count == 0)
        fail(STATUS_FAILURE, "no parallel operation '%s' is defined%s%s%s", graph.choice,
             graph.nearest.best ? "; did you mean '" : "", graph.nearest.best ? graph.nearest.best : "",
             graph.nearest.best ? "'?" : "");
    write_file(options->output ? options->output : "-", text, strlen(text));
    return true;
}

int main(int argc, char **argv)
{
    static struct options options; // static, so that what it holds is no leak at any exit
    read_options(&options, argc, argv);
    if (!analyse_all(&options))
        return STATUS_FAILURE;
    if (options.mode < MODE_EMIT_C)
        return build(&options);
    return (options.mode == MODE_EMIT_C ? emit_c(&options) : draw(&options)) ? 0 : STATUS_FAILURE;
}
