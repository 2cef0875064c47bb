// CAP's keywords. None is reserved: a word is one only where the grammar could take it, and where a name could stand
// there too, only if what follows rules the name out.
#include "parse.h"

typedef bool rules_out_name(const struct parser *parser, struct lexeme *word);

static bool is_reserved_by_c(const struct parser *parser, struct lexeme *word)
{
    (void)parser, (void)word;
    return true;
}

// After a name and its arguments comes a sign; after a keyword and its parenthesis, a word or a block.
static bool leads_on(const struct parser *parser, struct lexeme *word)
{
    (void)parser;
    struct lexeme *following = is(word + 1, "(") ? after(word + 1) : word + 1;
    return is_word(following) || is_any(following, "( {");
}

bool starts_section(const struct lexeme *at)
{
    bool is_hook = is_any(at, "on_start on_stop on_restart") && is(at + 2, "{");
    return (is_hook || is_any(at, "subprocesses variables operations")) && is(at + 1, ":") && is_any(at - 1, "{ } ; :");
}

static bool is_label(const struct parser *parser, struct lexeme *word)
{
    (void)parser;
    return starts_section(word);
}

// As in `in ItemT * out SumT *sum`.
static bool starts_port(const struct parser *parser, struct lexeme *word)
{
    (void)parser;
    return is_word(word + 1) && (is(word + 2, "*") || is(word + 1, "const"));
}

// A collective looks like a step with arguments, so an operation of that name wins wherever it could be meant.
static bool is_no_own_operation(const struct parser *parser, struct lexeme *word)
{
    struct unit *unit = parser->unit;
    if (!is(word + 1, "("))
        return false;
    bool has_source = is(word + 2, "(") ? is(word + 3, "from") && word[4].kind != LEXEME_SIGN
                                        : is(word + 2, "indexed") && is_word(word + 4) && is_word(word + 5);
    const char *name = arena_format(&unit->arena, "%s::%s", owner_name(parser->item)->text, word->text);
    return has_source || !table_get(&unit->own_operations, name);
}

static const struct keyword {
    const char *text;
    int symbol;
    rules_out_name *wins; // NULL where no name could stand
} keywords[] = {
    // Threads
    {"subprocesses", SYMBOL_SUBPROCESSES, is_label},
    {"variables", SYMBOL_VARIABLES, is_label},
    {"operations", SYMBOL_OPERATIONS, is_label},
    {"on_start", SYMBOL_HOOK, is_label},
    {"on_stop", SYMBOL_HOOK, is_label},
    {"on_restart", SYMBOL_HOOK, is_label},
    {"operation", SYMBOL_OPERATION, NULL},
    {"static", SYMBOL_STORAGE, is_reserved_by_c},
    {"extern", SYMBOL_STORAGE, is_reserved_by_c},
    {"const", SYMBOL_CONST, is_reserved_by_c},
    {"in", SYMBOL_IN, starts_port},
    {"out", SYMBOL_OUT, starts_port},
    // Steps
    {"if", SYMBOL_IF, is_reserved_by_c},
    {"while", SYMBOL_WHILE, is_reserved_by_c},
    {"for", SYMBOL_FOR, is_reserved_by_c},
    {"ifelse", SYMBOL_IFELSE, leads_on},
    {"parallel", SYMBOL_PARALLEL, leads_on},
    {"indexed", SYMBOL_INDEXED, leads_on},
    {"on", SYMBOL_ON, NULL},
    // Modifiers
    {"flow_control", SYMBOL_FLOW_CONTROL, leads_on},
    {"ordered", SYMBOL_ORDERED, leads_on},
    {"reduce", SYMBOL_REDUCE, leads_on},
    {"retry", SYMBOL_RETRY, leads_on},
    {"team", SYMBOL_TEAM, leads_on},
    // Collectives
    {"exchange", SYMBOL_EXCHANGE, is_no_own_operation},
    {"allreduce", SYMBOL_ALLREDUCE, is_no_own_operation},
    {"from", SYMBOL_FROM, NULL},
    {"any", SYMBOL_VOTE, NULL},
    {"all", SYMBOL_VOTE, NULL},
    // Statements
    {"inout", SYMBOL_INOUT, NULL},
    {"every", SYMBOL_EVERY, NULL},
    {"else", SYMBOL_ELSE, is_reserved_by_c},
};

int word_symbol(struct parser *parser, struct lexeme *word)
{
    for (const struct keyword *keyword = keywords; keyword < keywords + COUNT_OF(keywords); keyword++) {
        if (!is(word, keyword->text))
            continue;
        bool wins = keyword->wins && keyword->wins(parser, word);
        if (keyword->wins == is_label || keyword->wins == is_reserved_by_c)
            return wins ? keyword->symbol : SYMBOL_NAME;
        if (can_take(parser, keyword->symbol) && (wins || !can_take(parser, SYMBOL_NAME)))
            return keyword->symbol;
    }
    return SYMBOL_NAME;
}

void offer_step_keywords(struct guess *guess)
{
    for (const struct keyword *keyword = keywords; keyword < keywords + COUNT_OF(keywords); keyword++)
        if (keyword->wins == leads_on || keyword->wins == is_no_own_operation || keyword->symbol == SYMBOL_WHILE)
            guess_offer(guess, keyword->text);
}
