// Builds the graph of which code names which, from the leaves, splits, merges, expressions and loop bodies down.
#include "check/reach.h"

static struct code *new_code(struct reach *reach, const char *role, struct reading reading)
{
    struct code *code = NEW(&reach->unit->arena, struct code);
    *code = (struct code){.next = reach->all, .role = role, .reading = reading};
    return reach->all = code;
}

static void push(struct reach *reach, struct link **list, struct code *code)
{
    struct link *link = NEW(&reach->unit->arena, struct link);
    *link = (struct link){*list, code};
    *list = link;
}

static void join(struct reach *reach, struct code *caller, struct code *callee)
{
    push(reach, &caller->callees, callee);
    push(reach, &callee->callers, caller);
}

static struct code *code_named(struct reach *reach, struct table *table, const char *name)
{
    struct code *code = table_get(table, name);
    if (!code)
        table_set(table, &reach->unit->arena, name, code = new_code(reach, NULL, (struct reading){0}));
    return code;
}

static void add_mention(struct reach *reach, struct code *code, struct lexeme *word, enum access access)
{
    struct mention *mention = NEW(&reach->unit->arena, struct mention);
    *mention = (struct mention){table_get(&reach->mentions, word->text), word, code, access};
    table_set(&reach->mentions, &reach->unit->arena, word->text, mention);
}

static void scan_word(struct reach *reach, struct code *code, struct lexeme *word)
{
    struct unit *unit = reach->unit;
    const struct global *global = table_get(&unit->variables_by_name, word->text);
    const struct shared *shared = table_get(&unit->shared, word->text);
    if (table_get(&unit->macros, word->text))
        join(reach, code, code_named(reach, &reach->macros, word->text));
    else if (shared)
        add_mention(reach, code, word,
                    shared->kind == SHARED_SETTING
                        ? access_at(unit, word, shared->declaration, dimensions_of(shared->declarator))
                        : access_at(unit, word, &(struct declaration){0}, 0));
    else if (global)
        add_mention(reach, code, word,
                    access_at(unit, word, global->declarator->star ? &(struct declaration){0} : global->declaration,
                              dimensions_of(global->declarator)));
    else if (table_get(&unit->functions, word->text))
        join(reach, code, code_named(reach, &reach->functions, word->text));
}

static void scan_text(struct reach *reach, struct code *code, struct span text, const struct table *hidden);

// Returns the last lexeme that it has dealt with.
static struct lexeme *scan_loop(struct reach *reach, struct code *outer, const struct item *item)
{
    const struct parallel_for *loop = item->loop;
    struct code *body = new_code(reach, "a loop's body", (struct reading){.owner = item, .when = READ_AT_WORK});
    body->loop = loop;
    join(reach, outer, body);
    scan_text(reach, outer, inside(loop->loop->parenthesis), NULL);
    for (const struct capture *capture = loop->captures; capture; capture = capture->next) {
        if (!capture->name->local)
            add_mention(reach, outer, capture->name, capture->use == USE_IN ? ACCESS_READ : ACCESS_CHANGE);
        scan_text(reach, body, (struct span){capture->name + 1, capture->declaration->text.end}, NULL);
    }
    scan_text(reach, body, group(loop->body), NULL);
    return loop->body->partner;
}

static void scan_text(struct reach *reach, struct code *code, struct span text, const struct table *hidden)
{
    for (struct lexeme *at = text.first; at < text.end; at++) {
        if (is_word(at) && at->item && at->item->kind == ITEM_LOOP)
            at = scan_loop(reach, code, at->item);
        else if (is_plain_name(at) && !at->local && !(hidden && table_get(hidden, at->text)))
            scan_word(reach, code, at);
    }
}

// Schedules

struct walk {
    struct reach *reach;
    const struct item *definition;
    struct table own_names;
};

static struct code *start_at(struct walk *walk, const int *row, int offset, enum moment when)
{
    return new_code(walk->reach, "a schedule", (struct reading){NULL, walk->definition, row, offset, when});
}

static void scan_expression(struct walk *walk, struct code *code, struct span text)
{
    scan_text(walk->reach, code, text, &walk->own_names);
}

static void scan_path(struct walk *walk, struct code *code, const struct path *path)
{
    for (const struct hop *hop = path ? path->hops : NULL; hop; hop = hop->next)
        scan_expression(walk, code, inside(hop->index));
}

static void scan_helper(struct walk *walk, struct code *code, const struct helper *helper, const char *role)
{
    if (!helper->function)
        return;
    struct code *function = code_named(walk->reach, &walk->reach->functions, helper->name->text);
    if (code->role)
        function->role = role;
    join(walk->reach, code, function);
    scan_expression(walk, code, inside(helper->arguments));
}

static void hide(struct walk *walk, struct lexeme *name)
{
    if (name)
        table_set(&walk->own_names, &walk->reach->unit->arena, name->text, name);
}

static void scan_steps(struct walk *walk, const struct step *schedule);

static void scan_branches(struct walk *walk, const struct branch *branches, struct code *splits, struct code *merges)
{
    for (const struct branch *branch = branches; branch; branch = branch->next) {
        if (branch->loop) {
            hide(walk, branch->loop->variable);
            scan_expression(walk, splits, inside(branch->loop->parenthesis));
        }
        scan_expression(walk, splits, branch->from);
        scan_helper(walk, splits, &branch->split, "a split");
        scan_helper(walk, merges, &branch->merge, "a merge");
        scan_steps(walk, branch->body);
    }
}

// What runs on `caller` is always in the user process, like the rest of the program.
static void scan_construct(struct walk *walk, const struct step *step, struct code *en_route, struct code *at_work)
{
    const struct construct *construct = step->construct;
    const struct modifiers *modifiers = &construct->modifiers;
    struct code *merges = start_at(walk, &step->number, 0, READ_IN_MERGE);
    const struct path *splitter = construct->split_thread ? construct->split_thread : &construct->home;
    if (!modifiers->reduce && construct->home.kind == PATH_CALLER)
        merges->role = NULL;
    if (!modifiers->reduce && splitter->kind == PATH_CALLER)
        at_work->role = NULL;
    scan_path(walk, en_route, &construct->home);
    scan_path(walk, en_route, construct->split_thread);
    scan_path(walk, at_work, construct->members);
    scan_expression(walk, at_work, inside(step->loop ? step->loop->parenthesis : NULL));
    scan_expression(walk, at_work, argument_of(modifiers->flow_control));
    scan_expression(walk, at_work, argument_of(modifiers->retry));
    scan_expression(walk, at_work, inside(construct->result.initialiser));
    scan_branches(walk, construct->branches, at_work, merges);
}

static void scan_steps(struct walk *walk, const struct step *schedule)
{
    for (const struct step *step = schedule; step; step = step->next) {
        struct code *en_route = start_at(walk, &step->number, 0, READ_EN_ROUTE);
        struct code *at_work = start_at(walk, &step->number, 0, READ_AT_WORK);
        hide(walk, step->loop ? step->loop->variable : NULL);
        scan_path(walk, en_route, &step->invocation.path);
        scan_expression(walk, at_work, inside(step->invocation.arguments));
        scan_expression(walk, step->collective ? at_work : en_route, inside(step->condition));
        if (step->construct) {
            scan_construct(walk, step, en_route, at_work);
        } else if (step->loop) {
            scan_expression(walk, en_route, step->loop->start);
            scan_expression(walk, start_at(walk, &step->number, 1, READ_EN_ROUTE), step->loop->test);
            scan_expression(walk, start_at(walk, &step->advance_number, 0, READ_EN_ROUTE), step->loop->advance);
        } else if (step->collective) {
            scan_branches(walk, step->collective->sources, at_work, at_work);
            scan_helper(walk, at_work, &step->collective->combine, "a merge");
        }
        scan_steps(walk, step->body);
        scan_steps(walk, step->otherwise);
    }
}

// The unit

// A leaf stands for its thread's hooks too, since they run in its process.
static void scan_definition(struct reach *reach, const struct item *item)
{
    const struct definition *definition = item->definition;
    if (definition->is_leaf) {
        struct code *leaf = new_code(reach, "a leaf", (struct reading){.owner = item, .when = READ_AT_WORK});
        scan_text(reach, leaf, group(definition->brace), NULL);
        for (const struct hook *hook = definition->operation->owner->hooks; hook; hook = hook->next)
            join(reach, leaf, code_named(reach, &reach->functions, hook->routine->name));
        return;
    }
    struct walk walk = {reach, item, {0}};
    for (const struct declaration *at = definition->signature.parameters; at; at = at->next)
        hide(&walk, at->declarators->name);
    scan_steps(&walk, definition->schedule);
}

static bool is_constructor(const struct routine *routine)
{
    const struct lexeme *at = routine->parenthesis;
    while (at->kind != LEXEME_EDGE && !is_any(at, "; } constructor __constructor__"))
        at--;
    return is_word(at);
}

static void scan_routine(struct reach *reach, const struct routine *routine)
{
    struct code *code = code_named(reach, &reach->functions, routine->name);
    if (routine->hook_of)
        code->role = "a hook";
    else
        code->is_parallel |= is_constructor(routine); // it runs in every process
    scan_text(reach, code, group(routine->brace), NULL);
}

static void scan_macro(struct reach *reach, const struct directive *macro)
{
    struct lexeme *name = macro->words.first + 1, *at = name + 1;
    struct table parameters = {0};
    if (is(at, "(") && at->offset == name->offset + name->length)
        for (; at < macro->words.end && !is(at, ")"); at++)
            table_set(&parameters, &reach->unit->arena, at->text, at);
    scan_text(reach, code_named(reach, &reach->macros, name->text), (struct span){at, macro->words.end}, &parameters);
}

static void search(struct reach *reach, struct code *start, const void *mark, bool goes_up,
                   void (*visit)(struct code *, void *), void *context)
{
    struct link *waiting = NULL;
    for (push(reach, &waiting, start); waiting;) {
        struct code *code = waiting->code;
        waiting = waiting->next;
        if (code->visit == mark)
            continue;
        code->visit = mark;
        visit(code, context);
        for (const struct link *link = goes_up ? code->callers : code->callees; link; link = link->next)
            if (link->code->visit != mark)
                push(reach, &waiting, link->code);
    }
}

void visit_callers(struct reach *reach, struct code *start, const void *mark, void (*visit)(struct code *, void *),
                   void *context)
{
    search(reach, start, mark, true, visit, context);
}

static void mark_parallel(struct code *code, void *unused)
{
    (void)unused;
    code->is_parallel = true;
}

void map_reach(struct reach *reach)
{
    struct unit *unit = reach->unit;
    for (const struct routine *routine = unit->routines; routine; routine = routine->next)
        if (!routine->definition)
            scan_routine(reach, routine);
    for (const struct item *item = unit->items; item; item = item->next)
        if (item->kind == ITEM_DEFINITION && item->definition->operation)
            scan_definition(reach, item);
    for (size_t i = 0; i < unit->macros.room; i++)
        if (unit->macros.entries[i].name)
            scan_macro(reach, unit->macros.entries[i].value);
    for (struct code *code = reach->all; code; code = code->next)
        if (code->role || code->is_parallel)
            search(reach, code, reach, false, mark_parallel, NULL);
}
