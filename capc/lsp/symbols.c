// What could stand at a place is read from the lexemes before it, which exist however broken the text is. What those
// name is looked up in the last analysis that resolved its names.
#include "lsp/symbols.h"

#include "check/check.h"

struct search {
    struct unit *unit; // whose names count
    const struct unit *present;
    struct lexeme *previous;
    symbol_visitor *visit;
    void *context;
};

static void offer(const struct search *search, enum symbol_kind kind, struct lexeme *name, struct span declaration)
{
    if (name)
        search->visit(&(struct symbol){.name = name->text, .kind = kind, .place = name, .declaration = declaration},
                      search->context);
}

static void offer_declarations(const struct search *search, enum symbol_kind kind, const struct declaration *list)
{
    for (; list; list = list->next)
        for (const struct declarator *declarator = list->declarators; declarator; declarator = declarator->next)
            offer(search, kind, declarator->name, list->text);
}

static void offer_contents(const struct search *search, const struct process *process, bool with_threads)
{
    if (!process)
        return;
    for (const struct member *member = with_threads ? process->members : NULL; member; member = member->next)
        offer(search, A_THREAD, member->name,
              (struct span){member->type_name, after(member->size ? member->size : member->name)});
    for (const struct operation *operation = process->operations; operation; operation = operation->next) {
        const struct signature *signature = &operation->signature;
        search->visit(&(struct symbol){signature->name->text, AN_OPERATION, signature->name,
                                       .declaration = signature->text, operation},
                      search->context);
    }
}

// Reading backwards

static bool is_at_start(const struct lexeme *at)
{
    return at->kind == LEXEME_EDGE;
}

// The process in whose declaration or operation a lexeme stands.
static const struct process *owner_at(const struct search *search, struct lexeme *at)
{
    for (; !is_at_start(at); at--) {
        if ((is(at, "process") && is(at + 2, "{")) || (is(at, "operation") && is(at + 2, "::")))
            return table_get(&search->unit->processes, at[1].text);
        if (is(at, "}") && at->depth == 0)
            break;
    }
    return NULL;
}

static const struct process *thread_at(const struct search *search, struct lexeme *last, int depth);

static const struct process *team_thread_at(const struct search *search, struct lexeme *at, int depth)
{
    while (!is_at_start(at) && !(is(at, "team") && is(at + 1, "(") && at[1].partner))
        at--;
    return is_at_start(at) ? NULL : thread_at(search, at[1].partner - 1, depth + 1);
}

// The type of the thread whose path ends with `last`.
static const struct process *thread_at(const struct search *search, struct lexeme *last, int depth)
{
    struct lexeme *name = is(last, "]") && last->partner ? last->partner - 1 : last;
    if (!is_word(name) || depth > NESTING_LIMIT)
        return NULL;
    const struct process *owner = is(name - 1, ".") ? thread_at(search, name - 2, depth + 1) : owner_at(search, name);
    const struct member *member = owner ? table_get(&owner->members_by_name, name->text) : NULL;
    if (member || is(name - 1, "."))
        return member ? member->type : NULL;
    const struct instance *instance = table_get(&search->unit->instances, name->text);
    return instance ? instance->type : is(name, "member") ? team_thread_at(search, name, depth) : NULL;
}

static token_type type_in_schedule(const struct step *schedule, const struct lexeme *place, token_type type)
{
    for (const struct step *step = schedule; step && step->head.first <= place; step = step->next) {
        type = type_in_schedule(step->otherwise, place, type_in_schedule(step->body, place, step->input_type));
        for (const struct branch *branch = step->construct ? step->construct->branches : NULL; branch;
             branch = branch->next)
            type = type_in_schedule(branch->body, place, type);
    }
    return type;
}

static token_type type_of_this_token(const struct search *search, const struct lexeme *place)
{
    for (const struct item *item = search->present->items; item; item = item->next)
        if (item->kind == ITEM_DEFINITION && contains(item->text, place))
            return type_in_schedule(item->definition->schedule, place, port_type(item->definition->signature.in));
    return NULL;
}

// The nearest `Type *name` before a use of the name.
static token_type type_of_pointer(const struct search *search, struct lexeme *use)
{
    for (struct lexeme *at = use - 1; !is_at_start(at); at--) {
        struct lexeme *type = at - 1;
        while (is(at, use->text) && is(type, "*"))
            type--;
        if (type < at - 1 && table_get(&search->unit->tokens, type->text))
            return type->text;
    }
    const struct shared *shared = table_get(&search->unit->shared, use->text);
    return shared && shared->declaration->type_name ? shared->declaration->type_name->text : NULL;
}

// The members of the token or thread that the expression ending with `last` is or points to.
static const struct declaration *members_at(const struct search *search, struct lexeme *last, int depth)
{
    struct lexeme *name = is(last, "]") && last->partner ? last->partner - 1 : last;
    if (is(name, ")") && is(name - 3, "cap_self")) {
        const struct process *process = table_get(&search->unit->processes, name[-1].text);
        return process ? process->variables : NULL;
    }
    name -= is(name, ")"); // as in (*part)->value
    if (!is_word(name) || depth > NESTING_LIMIT)
        return NULL;
    const struct token *token = NULL;
    if (is_any(name - 1, ". ->")) {
        for (const struct declaration *member = members_at(search, name - 2, depth + 1); member; member = member->next)
            for (const struct declarator *declarator = member->declarators; declarator; declarator = declarator->next)
                if (declarator->name && is(declarator->name, name->text))
                    token = token_named_by(search->unit, member);
    } else if (is(name, "self")) {
        const struct process *owner = owner_at(search, name);
        return owner ? owner->variables : NULL;
    } else {
        token_type type = is(name, "thisTokenP") ? type_of_this_token(search, name) : type_of_pointer(search, name);
        token = type ? table_get(&search->unit->tokens, type) : NULL;
    }
    return token ? token->members : NULL;
}

// As in cap_new(ItemT, .value = 1) and `ItemT total(.value = 1)`.
static const struct declaration *members_to_set(const struct search *search, struct lexeme *dot)
{
    struct lexeme *at = dot - 1;
    while (!is_at_start(at) && !is_opener(at))
        at = (is_closer(at) && at->partner ? at->partner : at) - 1;
    const struct token *token =
        is(at, "(") ? table_get(&search->unit->tokens, at[is(at - 1, "cap_new") ? 1 : -2].text) : NULL;
    return token ? token->members : NULL;
}

// Names with nothing before them

static void offer_signature(const struct search *search, const struct signature *signature)
{
    offer_declarations(search, A_VARIABLE, signature->parameters);
    const struct port ports[] = {signature->in, signature->out};
    for (size_t i = 0; i < COUNT_OF(ports); i++)
        if (ports[i].name)
            offer(search, A_VARIABLE, ports[i].name, (struct span){ports[i].type, ports[i].name + 1});
}

static void offer_locals(const struct search *search)
{
    const struct local *own = search->previous[1].local;
    if (own && own->name->source)
        offer(search, A_VARIABLE, own->name,
              own->declaration ? own->declaration->text
                               : (struct span){own->name - 2 * is(own->name - 1, "*"), own->name + 1});
    for (const struct item *item = search->present->items; item; item = item->next)
        if (item->kind == ITEM_DEFINITION &&
            contains((struct span){item->text.first, after(item->definition->brace)}, search->previous))
            offer_signature(search, &item->definition->signature);
}

static void offer_items(const struct search *search)
{
    for (const struct item *item = search->unit->items; item; item = item->next) {
        const struct instance *instances = item->kind == ITEM_INSTANCES ? item->instances : NULL;
        if (item->kind == ITEM_TOKEN)
            offer(search, A_TOKEN, item->token->name, item->text);
        if (item->kind == ITEM_PROCESS) {
            offer(search, A_PROCESS, item->process->name, item->text);
            instances = item->process->instances;
        }
        for (; instances; instances = instances->next)
            offer(search, A_THREAD, instances->name, item->text);
        for (const struct shared *shared = item->kind == ITEM_SHARED ? item->shared : NULL; shared;
             shared = shared->next)
            offer(search, A_VARIABLE, shared->declarator->name, item->text);
    }
}

static void offer_c_names(const struct search *search)
{
    const struct unit *unit = search->unit;
    for (size_t i = 0; i < unit->functions.room; i++) {
        const struct function *function = unit->functions.entries[i].value;
        if (!function)
            continue;
        struct lexeme *first = function->name;
        while (is_word(first - 1) || is(first - 1, "*"))
            first--;
        offer(search, A_FUNCTION, function->name, (struct span){first, after(function->name + 1)});
    }
    for (const struct global *global = unit->variables; global; global = global->next)
        offer(search, A_VARIABLE, global->declarator->name, global->declaration->text);
    for (size_t i = 0; i < unit->macros.room; i++) {
        const struct directive *macro = unit->macros.entries[i].value;
        if (macro && macro->words.first + 1 < macro->words.end)
            offer(search, A_MACRO, macro->words.first + 1, macro->words);
    }
}

void visit_symbols(const struct document *document, struct lexeme *previous, symbol_visitor *visit, void *context)
{
    struct search search = {document->last_whole ? document->last_whole : document->unit, document->unit, previous,
                            visit, context};
    if (is(previous, "::")) {
        offer_contents(&search, table_get(&search.unit->processes, previous[-1].text), false);
    } else if (is(previous, ".") && is_any(previous - 1, ", (")) {
        offer_declarations(&search, A_FIELD, members_to_set(&search, previous));
    } else if (is_any(previous, ". ->")) {
        offer_contents(&search, is(previous, ".") ? thread_at(&search, previous - 1, 0) : NULL, true);
        offer_declarations(&search, A_FIELD, members_at(&search, previous - 1, 0));
    } else {
        offer_locals(&search);
        offer_contents(&search, owner_at(&search, previous), true);
        offer_items(&search);
        offer_c_names(&search);
        visit_built_ins(visit, context);
    }
}
