// A file's tokens, threads, operations, shared values and functions, as a tree.
#include "lsp/lsp.h"

// The protocol's SymbolKind.
enum {
    MODULE = 2,
    CLASS = 5,
    METHOD = 6,
    FIELD = 8,
    FUNCTION = 12,
    VARIABLE = 13,
    OBJECT = 19,
    STRUCT = 23,
    EVENT = 24
};

// Returns the list of its children.
static json_t *add(json_t *list, int kind, const char *title, struct lexeme *name, struct span text)
{
    json_t *children = json_array();
    json_array_append_new(list, json_pack("{so si so so so}", "name", json_text(title ? title : name->text), "kind",
                                          kind, "range", range_of(text), "selectionRange", range_of(only(name)),
                                          "children", children));
    return children;
}

static void add_fields(json_t *list, const struct declaration *members)
{
    for (; members; members = members->next)
        for (const struct declarator *declarator = members->declarators; declarator; declarator = declarator->next)
            if (declarator->name)
                add(list, FIELD, NULL, declarator->name, declarator->text);
}

static void add_instances(json_t *list, const struct instance *instance)
{
    for (; instance; instance = instance->next)
        add(list, OBJECT, NULL, instance->name, only(instance->name));
}

static void add_process(json_t *list, const struct item *item)
{
    const struct process *process = item->process;
    json_t *children = add(list, CLASS, NULL, process->name, item->text);
    for (const struct member *member = process->members; member; member = member->next)
        add(children, MODULE, NULL, member->name, only(member->name));
    add_fields(children, process->variables);
    for (const struct hook *hook = process->hooks; hook; hook = hook->next)
        add(children, EVENT, NULL, hook->keyword, (struct span){hook->keyword, after(hook->brace)});
    for (const struct operation *operation = process->operations; operation; operation = operation->next) {
        struct lexeme *name = operation->signature.name;
        add(children, METHOD, NULL, name,
            (struct span){name, operation->brace ? after(operation->brace) : operation->signature.text.end});
    }
    add_instances(list, process->instances);
}

static void add_item(struct unit *unit, json_t *list, const struct item *item)
{
    if (item->kind == ITEM_TOKEN) {
        add_fields(add(list, STRUCT, NULL, item->token->name, item->text), item->token->members);
    } else if (item->kind == ITEM_PROCESS) {
        add_process(list, item);
    } else if (item->kind == ITEM_INSTANCES) {
        add_instances(list, item->instances);
    } else if (item->kind == ITEM_SHARED) {
        for (const struct shared *shared = item->shared; shared; shared = shared->next)
            add(list, VARIABLE, NULL, shared->declarator->name, item->text);
    } else if (item->kind == ITEM_DEFINITION && !item->outer) {
        const struct definition *definition = item->definition;
        struct lexeme *name = definition->signature.name;
        add(list, METHOD, arena_format(&unit->arena, "%s::%s", definition->owner_name->text, name->text), name,
            (struct span){item->text.first, after(definition->brace)});
    }
}

// While brackets are open, the outline is that of the text as it last stood.
json_t *outline(struct document *document, const json_t *parameters)
{
    (void)parameters;
    struct unit *unit = document->last_whole ? document->last_whole : document->unit;
    json_t *list = json_array();
    for (const struct item *item = unit->items; item; item = item->next)
        if (item->text.first->source == unit->source)
            add_item(unit, list, item);
    for (const struct routine *routine = unit->routines; routine; routine = routine->next) {
        struct lexeme *name = routine->parenthesis ? routine->parenthesis - 1 : NULL;
        if (name && name->source == unit->source && is_word(name))
            add(list, FUNCTION, NULL, name, (struct span){name, after(routine->brace)});
    }
    return list;
}
