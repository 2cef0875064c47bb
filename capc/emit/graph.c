// Draws parallel operations as Graphviz DOT, in the manner of the CAP paper's figures: the token flows from left to
// right, through splits that widen and merges that narrow. Each arrow bears its type, and is dashed if that is void.
//
// Types are nodes, not labels of edges, because Graphviz loses those when it lays the operations out one by one.
// It also stacks things from the bottom up, so operations and branches are written last first.
#include "emit/graph.h"

#include <string.h>

enum { LONGEST_LABEL = 60 };

#define LEAF_STYLE "shape=box, style=\"filled,rounded\", fillcolor=\"#dcebfa\""
#define NESTED_STYLE "shape=box, style=\"filled,rounded\", fillcolor=\"#e9e0f7\", peripheries=2"
#define SPLIT_STYLE "shape=trapezium, orientation=90, style=filled, fillcolor=\"#dff2d8\""
#define MERGE_STYLE "shape=trapezium, orientation=270, style=filled, fillcolor=\"#fde9cf\""
#define COLLECTIVE_STYLE "shape=box, style=filled, fillcolor=\"#fbdde4\""
#define DROP_STYLE "shape=circle, style=filled, fillcolor=\"#eeeeee\", margin=0.02"
#define TEST_STYLE "shape=diamond, style=filled, fillcolor=\"#fff3a8\", fixedsize=true, width=0.3, height=0.3"
#define TYPE_STYLE "shape=plaintext, fontsize=10, margin=\"0.02,0\""
#define END_STYLE "shape=plaintext"
#define JUNCTION_STYLE "shape=point, width=0.06, height=0.06"

#define OPERATION_FRAME "style=solid; color=\"#cccccc\"; fontsize=13"
#define CONSTRUCT_FRAME "style=\"filled,rounded\"; fillcolor=white; color=\"#888888\"; fontsize=11"
#define CONTROL_FRAME "style=\"filled,rounded\"; fillcolor=\"#fffdf0\"; color=\"#c8b450\"; fontsize=11"

struct painter {
    struct graph *graph;
    struct arena *arena;
    struct text nodes, edges; // edges stay outside the frames, or they would pull nodes into them
    int depth;
};

// Where an arrow starts, and what is yet to be written on it.
struct tail {
    int node;
    const char *word;
    token_type type;
    bool shows_type;
};

// For a label in Graphviz's HTML. Bytes beyond ASCII could be in any encoding, so they are left out.
static const char *escape(const struct painter *painter, const char *words)
{
    struct text text = {0};
    for (size_t i = 0; words[i] && i < LONGEST_LABEL; i++) {
        if (strchr("&<>\"\\", words[i]))
            text_format(&text, "&#%d;", words[i]);
        else
            text_format(&text, "%c", words[i] >= ' ' && words[i] <= '~' ? words[i] : '?');
    }
    text_format(&text, "%s", strlen(words) > LONGEST_LABEL ? "..." : "");
    return text_finish(&text, painter->arena);
}

static const char *words_of(const struct painter *painter, struct span span)
{
    return escape(painter, spell(painter->arena, span));
}

static struct span with_arguments(struct lexeme *name, struct lexeme *arguments)
{
    return (struct span){name, arguments ? after(arguments) : name + 1};
}

static int add_node(struct painter *painter, const char *style, const char *title, const char *detail)
{
    int node = ++painter->graph->node_count;
    text_format(&painter->nodes, "%*sn%d [%s, label=<%s", 4 * painter->depth, "", node, style, title);
    if (*detail)
        text_format(&painter->nodes, "<br/><font point-size=\"10\" color=\"#444444\">%s</font>", detail);
    text_format(&painter->nodes, ">];\n");
    return node;
}

// Node 0 is where a token comes from after `drop`: nowhere.
static void add_edge(struct painter *painter, struct tail from, int to, const char *style)
{
    if (!from.node)
        return;
    text_format(&painter->edges, "    n%d -> n%d [style=%s%s];\n", from.node, to,
                is_void(from.type) ? "dashed" : "solid", style);
}

static struct tail leaving(int node, token_type type)
{
    return (struct tail){node, NULL, type, node && type && !is_void(type)};
}

// Writes the arrow's words, in the frame that is open.
static struct tail write_on(struct painter *painter, struct tail from)
{
    if (!from.word && !from.shows_type)
        return from;
    const char *words = from.word ? from.word : arena_format(painter->arena, "<i>%s</i>", escape(painter, from.type));
    int node = add_node(painter, TYPE_STYLE, words, "");
    add_edge(painter, from, node, ", arrowhead=none");
    return (struct tail){node, NULL, from.type, false};
}

static int add_next(struct painter *painter, struct tail from, const char *style, const char *title, const char *detail)
{
    from = write_on(painter, from);
    int node = add_node(painter, style, title, detail);
    add_edge(painter, from, node, same(style, JUNCTION_STYLE) ? ", arrowhead=none" : "");
    return node;
}

static void open_frame(struct painter *painter, const char *label, const char *style)
{
    int indent = 4 * painter->depth++;
    text_format(&painter->nodes, "%*ssubgraph cluster_%d {\n%*s    label=<%s>; %s;\n", indent, "",
                ++painter->graph->node_count, indent, "", label, style);
}

static void close_frame(struct painter *painter)
{
    text_format(&painter->nodes, "%*s}\n", 4 * --painter->depth, "");
}

static struct tail draw_steps(struct painter *painter, const struct step *schedule, struct tail from);

static int draw_invocation(struct painter *painter, const struct invocation *invocation, struct tail from)
{
    return add_next(painter, from, invocation->operation->owner->members ? NESTED_STYLE : LEAF_STYLE,
                    words_of(painter, with_arguments(invocation->name, invocation->arguments)),
                    words_of(painter, invocation->path.text));
}

// A line for each source, or one for the three functions of an allreduce.
static int draw_collective(struct painter *painter, const struct collective *collective, struct tail from)
{
    struct text lines = {0};
    if (collective->kind == COLLECTIVE_ALLREDUCE)
        text_format(&lines, "%s", words_of(painter, inside(collective->keyword + 1)));
    for (const struct branch *source = collective->sources; source && !is_empty(source->from); source = source->next) {
        text_format(&lines, "%s", lines.length ? "<br/>" : "");
        if (source->loop)
            text_format(&lines, "indexed (%s) ", words_of(painter, inside(source->loop->parenthesis)));
        text_format(&lines, "%s", words_of(painter, inside(source->from.first - 2)));
    }
    const char *title = arena_format(painter->arena, "%s%s", collective->modifiers.ordered ? "ordered " : "",
                                     collective->keyword->text);
    return add_next(painter, from, COLLECTIVE_STYLE, title, text_finish(&lines, painter->arena));
}

static int draw_choice(struct painter *painter, const struct step *step, struct tail from)
{
    int test = add_next(painter, from, TEST_STYLE, "?", "");
    struct tail no =
        write_on(painter, draw_steps(painter, step->otherwise, (struct tail){test, "no", from.type, false}));
    struct tail yes = draw_steps(painter, step->body, (struct tail){test, "yes", from.type, false});
    int junction = add_next(painter, yes, JUNCTION_STYLE, " ", "");
    add_edge(painter, no, junction, ", arrowhead=none");
    return junction;
}

static int draw_loop(struct painter *painter, const struct step *step, struct tail from)
{
    struct tail start = {add_next(painter, from, JUNCTION_STYLE, " ", ""), NULL, from.type, false};
    int end = add_next(painter, draw_steps(painter, step->body, start), JUNCTION_STYLE, " ", "");
    // The way back is drawn forwards, with its head at the start, so that the body keeps its order.
    int again = add_node(painter, TYPE_STYLE ", fontcolor=\"#907800\"", "repeat", "");
    add_edge(painter, start, again, ", color=\"#907800\", dir=back");
    add_edge(painter, leaving(again, from.type), end, ", color=\"#907800\", arrowhead=none");
    return end;
}

// Left to itself, Graphviz makes a trapezium twice as wide as its words.
static int draw_helper(struct painter *painter, struct tail from, const char *style, struct helper helper,
                       struct span home)
{
    struct span call = with_arguments(helper.name, helper.arguments);
    size_t call_length = strlen(spell(painter->arena, call)), home_length = strlen(spell(painter->arena, home));
    size_t length = call_length > home_length ? call_length : home_length;
    size_t hundredths = 30 + 10 * (length < LONGEST_LABEL ? length : LONGEST_LABEL);
    style = arena_format(painter->arena, "%s, fixedsize=true, width=%zu.%02zu, height=0.75", style, hundredths / 100,
                         hundredths % 100);
    return add_next(painter, from, style, words_of(painter, call), words_of(painter, home));
}

static int draw_branch(struct painter *painter, const struct construct *construct, const struct branch *branch,
                       struct tail from)
{
    int split = draw_helper(painter, from, SPLIT_STYLE, branch->split,
                            construct->split_thread ? construct->split_thread->text : construct->home.text);
    struct tail end = draw_steps(painter, branch->body, leaving(split, branch->part_type));
    return draw_helper(painter, end, MERGE_STYLE, branch->merge, construct->home.text);
}

static int draw_branches(struct painter *painter, const struct step *step, struct tail from)
{
    struct branch *last_first = NULL;
    for (const struct branch *branch = step->construct->branches; branch; branch = branch->next) {
        struct branch *copy = NEW(painter->arena, struct branch);
        *copy = *branch;
        copy->next = last_first;
        last_first = copy;
    }
    struct tail fork = {add_next(painter, from, JUNCTION_STYLE, " ", ""), NULL, from.type, false};
    int join = add_node(painter, JUNCTION_STYLE, " ", "");
    for (const struct branch *branch = last_first; branch; branch = branch->next)
        add_edge(painter, leaving(draw_branch(painter, step->construct, branch, fork), step->output_type), join,
                 ", arrowhead=none");
    return join;
}

static void add_modifiers(const struct painter *painter, struct text *title, const struct modifiers *modifiers)
{
    for (const struct modifier *modifier = modifiers->list; modifier; modifier = modifier->next) {
        struct lexeme *keyword = modifier->keyword;
        text_format(title, is(keyword + 1, "(") ? "%s(%s) " : "%s ", keyword->text,
                    words_of(painter, argument_of(keyword)));
    }
}

static const char *title_of(const struct painter *painter, const struct step *step)
{
    const struct construct *construct = step->construct;
    const char *header = words_of(painter, inside(step->loop ? step->loop->parenthesis : step->condition));
    if (!construct)
        return arena_format(
            painter->arena, "%s %s(%s)", step->head.first->text,
            step->collective ? arena_format(painter->arena, "%s ", step->collective->keyword->text) : "", header);
    struct text title = {0};
    add_modifiers(painter, &title, &construct->modifiers);
    if (step->loop)
        text_format(&title, "indexed (%s) ", header);
    text_format(&title, construct->kind == CONSTRUCT_WHILE ? "parallel while" : "parallel");
    return text_finish(&title, painter->arena);
}

static int draw_framed_step(struct painter *painter, const struct step *step, struct tail from)
{
    int last;
    from = write_on(painter, from);
    open_frame(painter, title_of(painter, step), step->construct ? CONSTRUCT_FRAME : CONTROL_FRAME);
    if (step->kind == STEP_IF || step->kind == STEP_IFELSE)
        last = draw_choice(painter, step, from);
    else if (!step->construct)
        last = draw_loop(painter, step, from);
    else if (step->construct->kind == CONSTRUCT_PARALLEL)
        last = draw_branches(painter, step, from);
    else
        last = draw_branch(painter, step->construct, step->construct->branches, from);
    close_frame(painter);
    return last;
}

static struct tail draw_steps(struct painter *painter, const struct step *schedule, struct tail from)
{
    for (const struct step *step = schedule; step; step = step->next) {
        int last = 0;
        if (step->kind == STEP_INVOKE)
            last = draw_invocation(painter, &step->invocation, from);
        else if (step->kind == STEP_DROP)
            add_next(painter, from, DROP_STYLE, "drop", "");
        else if (step->kind == STEP_COLLECTIVE)
            last = draw_collective(painter, step->collective, from);
        else
            last = draw_framed_step(painter, step, from);
        from = leaving(last, step->output_type);
    }
    return from;
}

static void finish_drawing(struct painter *painter)
{
    close_frame(painter);
    text_format(&painter->nodes, "%s", text_finish(&painter->edges, painter->arena));
    strings_add(&painter->graph->operations, painter->arena, text_finish(&painter->nodes, painter->arena));
}

static void draw_operation(struct graph *graph, struct arena *arena, const struct definition *definition)
{
    struct painter painter = {.graph = graph, .arena = arena, .depth = 1};
    const struct signature *signature = &definition->signature;
    open_frame(&painter,
               arena_format(arena, "<b>%s::%s</b>", escape(&painter, definition->owner_name->text),
                            words_of(&painter, with_arguments(signature->name, signature->parenthesis))),
               OPERATION_FRAME);
    struct tail start = leaving(add_node(&painter, END_STYLE, "in", ""), port_type(signature->in));
    add_next(&painter, draw_steps(&painter, definition->schedule, start), END_STYLE, "out", "");
    finish_drawing(&painter);
}

// The clauses of some kinds, one to a line, or NULL if the loop has none.
static const char *clauses_of(const struct painter *painter, const struct parallel_for *loop, const char *keywords)
{
    struct text lines = {0};
    for (const struct clause *clause = loop->clauses; clause; clause = clause->next)
        if (is_any(clause->keyword, keywords))
            text_format(&lines, "%s%s", lines.length ? "<br/>" : "",
                        words_of(painter, with_arguments(clause->keyword, clause->parenthesis)));
    return lines.length ? text_finish(&lines, painter->arena) : NULL;
}

static void draw_parallel_for(struct graph *graph, struct arena *arena, const struct item *item)
{
    struct painter painter = {.graph = graph, .arena = arena, .depth = 1};
    const struct parallel_for *loop = item->loop;
    const char *inputs = clauses_of(&painter, loop, "in inout"),
               *outputs = clauses_of(&painter, loop, "out inout reduce");
    struct text title = {0};
    add_modifiers(&painter, &title, &loop->modifiers);
    text_format(&title, "parallel for (%s)", words_of(&painter, inside(loop->loop->parenthesis)));
    open_frame(&painter,
               arena_format(arena, "<b>%s</b>, line %d", escape(&painter, item->routine->name), item->text.first->line),
               OPERATION_FRAME);
    struct tail from = {.node = add_node(&painter, END_STYLE, inputs ? inputs : "in", "")};
    open_frame(&painter, text_finish(&title, arena), CONSTRUCT_FRAME);
    from.node = add_next(&painter, from, LEAF_STYLE, "body", "Loop[*]");
    close_frame(&painter);
    add_next(&painter, from, END_STYLE, outputs ? outputs : "out", "");
    finish_drawing(&painter);
}

// The shared values, which any step may read.
static void draw_shared(struct graph *graph, struct unit *unit)
{
    struct painter painter = {.graph = graph, .arena = &unit->arena, .depth = 1};
    int count = 0;
    for (const struct item *item = unit->items; item; item = item->next) {
        if (item->kind != ITEM_SHARED || is_extern(item->shared->storage))
            continue;
        struct lexeme *first = item->text.first + 1 + (item->shared->storage != NULL);
        if (count++ == 0)
            open_frame(&painter, "<b>shared</b>", OPERATION_FRAME);
        add_node(&painter, "shape=note", words_of(&painter, (struct span){first, item->text.end - 1}), "");
    }
    if (count)
        finish_drawing(&painter);
}

void draw_unit(struct graph *graph, struct unit *unit)
{
    if (!graph->choice)
        draw_shared(graph, unit);
    for (const struct item *item = unit->items; item; item = item->next) {
        if (item->kind == ITEM_LOOP && graph->choice)
            guess_offer(&graph->nearest, item->routine->name);
        if (item->kind == ITEM_LOOP && (!graph->choice || same(graph->choice, item->routine->name)))
            draw_parallel_for(graph, &unit->arena, item);
        if (item->kind != ITEM_DEFINITION || item->definition->is_leaf)
            continue;
        const char *name = item->definition->signature.name->text;
        const char *full_name = arena_format(&unit->arena, "%s::%s", item->definition->owner_name->text, name);
        if (graph->choice)
            guess_offer(&graph->nearest, strchr(graph->choice, ':') ? full_name : name);
        if (!graph->choice || same(graph->choice, name) || same(graph->choice, full_name))
            draw_operation(graph, &unit->arena, item->definition);
    }
}

const char *finish_graph(const struct graph *graph, struct arena *arena)
{
    struct text text = {0};
    text_format(&text, "digraph schedules {\n"
                       "    graph [rankdir=LR, nodesep=0.2, ranksep=0.2, labeljust=l, fontname=Helvetica, pack=10, "
                       "packmode=array_cu1];\n"
                       "    node [fontname=Helvetica, fontsize=12, margin=\"0.1,0.05\", width=0, height=0];\n"
                       "    edge [arrowsize=0.7];\n");
    for (int i = graph->operations.count; i-- > 0;)
        text_format(&text, "%s", graph->operations.items[i]);
    text_format(&text, "}\n");
    return text_finish(&text, arena);
}
