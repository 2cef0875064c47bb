// Follows C's block scopes through a function, and gives each word the local declaration that it names, if any.
#include "check/check.h"
#include "parse/c_statements.h"

struct binder {
    struct unit *unit;
    struct table names;
    struct local *last;
    struct lexeme *for_body, *for_end; // of the last `for`
};

struct open_block {
    struct lexeme *end;
    struct open_block *outer;
};

bool is_plain_name(const struct lexeme *word)
{
    bool is_label = is(word + 1, ":") && is_any(word - 1, "; { }");
    bool is_offset = is(word - 1, ",") && is(word + 1, ")") && word[1].partner && is(word[1].partner - 1, "offsetof");
    return is_word(word) && !is_any(word - 1, ". -> struct union enum goto") && !is_label && !is_offset;
}

static struct local *look_up(const struct binder *binder, const struct lexeme *word)
{
    struct local *local = table_get(&binder->names, word->text);
    while (local && (local->end <= word || (local->name->source == word->source && local->name > word)))
        local = local->hidden;
    return local;
}

static struct local *declare(struct binder *binder, struct lexeme *name, struct lexeme *end)
{
    struct local *local = NEW(&binder->unit->arena, struct local);
    while (name->source && binder->last && binder->last->end <= name)
        binder->last = binder->last->previous;
    *local = (struct local){name, end, .hidden = name->source ? look_up(binder, name) : NULL, .previous = binder->last};
    table_set(&binder->names, &binder->unit->arena, name->text, local);
    return binder->last = local;
}

static void declare_all(struct binder *binder, struct declaration *declaration, struct lexeme *end)
{
    if (declaration->body && is(declaration->tag_keyword, "enum"))
        for (struct span rest = inside(declaration->body); !is_empty(rest);)
            declare(binder, take_until(&rest, ",").first, end);
    for (struct declarator *declarator = declaration->declarators; declarator; declarator = declarator->next) {
        if (!declarator->name || declares_function(declarator))
            continue;
        struct local *local = declare(binder, declarator->name, end);
        if (!has_word(declaration->specifiers, "typedef")) {
            local->declaration = declaration;
            local->declarator = declarator;
        }
    }
}

// A `for` that is another's whole body ends where that does, which spares a walk for each of a long chain.
static struct lexeme *end_of_for(struct binder *binder, struct lexeme *keyword)
{
    if (keyword != binder->for_body)
        binder->for_end = end_of_statement(keyword);
    binder->for_body = after(keyword + 1);
    return binder->for_end;
}

static void bind(struct binder *binder, struct span span);

static void bind_path(struct binder *binder, const struct path *path)
{
    for (const struct hop *hop = path->hops; hop; hop = hop->next)
        bind(binder, inside(hop->index));
}

static void bind_ending(struct binder *binder, struct ending ending)
{
    bind(binder, inside(ending.interval));
    bind(binder, group(ending.every_block));
    bind(binder, group(ending.else_block));
}

// The word that a clause names keeps its meaning outside the loop. From there on, the name is the loop's own.
static void bind_loop(struct binder *binder, struct parallel_for *statement)
{
    const struct loop *loop = statement->loop;
    struct lexeme *end = after(statement->body);
    bind(binder, argument_of(statement->modifiers.retry));
    statement->unseen = binder->last;
    if (loop->variable)
        declare(binder, loop->variable, end);
    bind(binder, inside(loop->parenthesis));
    for (const struct capture *capture = statement->captures; capture; capture = capture->next) {
        bind(binder, capture->declaration->text);
        struct local *local = declare(binder, capture->name, end);
        local->capture = capture;
        local->declaration = capture->declaration;
        local->declarator = capture->declaration->declarators;
    }
    bind(binder, group(statement->body));
    bind_ending(binder, statement->ending);
}

static bool bind_item(struct binder *binder, const struct item *item)
{
    if (item->kind == ITEM_LOOP) {
        bind_loop(binder, item->loop);
    } else if (item->kind == ITEM_CALL) {
        bind_path(binder, &item->call->invocation.path);
        bind(binder, inside(item->call->invocation.arguments));
        bind(binder, item->call->input);
        bind(binder, item->call->output);
        bind_ending(binder, item->call->ending);
    } else if (item->kind == ITEM_COUNT || item->kind == ITEM_SET_COUNT) {
        bind_path(binder, &item->count->path);
        bind(binder, item->count->value);
    } else {
        return false;
    }
    return true;
}

static void bind(struct binder *binder, struct span span)
{
    struct arena *arena = &binder->unit->arena;
    struct open_block *block = NULL;
    for (struct lexeme *at = span.first; at < span.end; at++) {
        while (block && block->end <= at)
            block = block->outer;
        if (at->kind != LEXEME_DIRECTIVE && at->item && bind_item(binder, at->item)) {
            at = at->item->text.end - 1;
            continue;
        }
        if (is(at, "{") && at->partner) {
            struct open_block *inner = NEW(arena, struct open_block);
            *inner = (struct open_block){at->partner, block};
            block = inner;
        }
        struct span text = block && !look_up(binder, at) ? declaration_at(binder->unit, at) : (struct span){0};
        if (!is_empty(text))
            declare_all(binder, read_declaration(arena, text),
                        is(at - 1, "(") ? end_of_for(binder, at - 2) : block->end);
        if (is_plain_name(at))
            at->local = look_up(binder, at);
    }
}

void bind_locals(struct unit *unit, const struct routine *routine)
{
    static struct lexeme self = {.text = "self", .kind = LEXEME_WORD};
    struct binder binder = {.unit = unit};
    struct lexeme *end = after(routine->brace);
    const struct signature *signature = routine->definition ? &routine->definition->signature : NULL;
    if (!routine->parenthesis)
        declare(&binder, &self, end);
    for (struct declaration *parameter = signature ? signature->parameters
                                                   : read_parameters(&unit->arena, routine->parenthesis);
         parameter; parameter = parameter->next)
        declare_all(&binder, parameter, end);
    if (signature && signature->in.name)
        declare(&binder, signature->in.name, end);
    if (signature && signature->out.name)
        declare(&binder, signature->out.name, end);
    bind(&binder, group(routine->brace));
}
