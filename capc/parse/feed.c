// Gives the grammar its symbols. This is where a word becomes a keyword, by where it stands and what follows it, and
// where a piece of C becomes one symbol.
#include "base/diagnostics.h"
#include "parse.h"

#include <string.h>

static int start_symbol(const struct item *item)
{
    static const int symbols[] = {
        [ITEM_TOKEN] = SYMBOL_START_TOKEN,         [ITEM_PROCESS] = SYMBOL_START_PROCESS,
        [ITEM_INSTANCES] = SYMBOL_START_INSTANCES, [ITEM_DEFINITION] = SYMBOL_START_OPERATION,
        [ITEM_CALL] = SYMBOL_START_CALL,           [ITEM_COUNT] = SYMBOL_START_COUNT,
        [ITEM_SET_COUNT] = SYMBOL_START_SET_COUNT,
    };
    return item->kind == ITEM_DEFINITION && is(item->text.first, "leaf") ? SYMBOL_START_LEAF : symbols[item->kind];
}

// Pieces of C that have no brackets round them

static bool starts_section(const struct lexeme *at)
{
    return is_any(at, "subprocesses variables operations") && is(at + 1, ":") && is_any(at - 1, "{ ; :");
}

static bool starts_lvalue(const struct lexeme *at)
{
    return (is_word(at) && !is(at, "else")) || is_any(at, "* (");
}

// `out` may be a variable too, as in `in out out out` and `in (T *)out out result`.
static bool ends_input(const struct lexeme *at)
{
    bool follows_operand = at[-1].kind != LEXEME_SIGN || is_any(at - 1, ") ] } ++ --");
    bool follows_cast = is(at - 1, ")") && is(at - 2, "*");
    return is(at, "out") && follows_operand && !follows_cast && (starts_lvalue(at + 1) || is_any(at + 1, "; &"));
}

// Two words in a row are no expression: a semicolon is missing, or a keyword is misspelt.
static bool breaks_expression(const struct lexeme *at)
{
    return is_word(at) && (is_word(at - 1) || is(at - 1, "]")) && !is_any(at - 1, "sizeof __extension__");
}

// Where the C text that starts at the next lexeme ends. That is the next lexeme itself if none starts there.
static struct lexeme *end_of_c_text(const struct parser *parser)
{
    struct lexeme *first = parser->next, *at = first, *end = parser->item->text.end;
    int previous = parser->previous_symbol;
    if (parser->item->kind == ITEM_SET_COUNT && previous == ',')
        return find_outside_brackets((struct span){first, end - 1}, ",");
    if (parser->section == IN_VARIABLES && !starts_section(at))
        while (at < end && !is_any(at, "; }"))
            at = after(at);
    if (parser->item->kind == ITEM_CALL && (previous == SYMBOL_IN || previous == SYMBOL_OUT)) {
        while (at < end && !is_any(at, "; else , =")) {
            at = after(at);
            bool is_cpp = is(at - 1, "new"); // habits.c has more to say
            if ((previous == SYMBOL_IN && ends_input(at)) || (breaks_expression(at) && !is_cpp))
                break;
        }
    }
    return at;
}

// Keywords

static int schedule_keyword(const struct parser *parser, struct lexeme *word)
{
    static const struct {
        const char *text;
        int symbol;
    } keywords[] = {
        {"if", SYMBOL_IF},           {"while", SYMBOL_WHILE},       {"for", SYMBOL_FOR},
        {"else", SYMBOL_ELSE},       {"ifelse", SYMBOL_IFELSE},     {"indexed", SYMBOL_INDEXED},
        {"ordered", SYMBOL_ORDERED}, {"parallel", SYMBOL_PARALLEL}, {"flow_control", SYMBOL_FLOW_CONTROL},
    };
    // After a name and its arguments comes a sign; after a keyword and its parenthesis, a word or a block.
    struct lexeme *following = is(word + 1, "(") ? after(word + 1) : word + 1;
    bool acts_as_keyword = (is_word(following) || is_any(following, "( {")) && parser->previous_symbol != '.';
    if (acts_as_keyword || is_any(word, "if while for else"))
        for (size_t i = 0; i < COUNT_OF(keywords); i++)
            if (is(word, keywords[i].text))
                return keywords[i].symbol;
    return SYMBOL_NAME;
}

static int signature_keyword(const struct parser *parser, struct lexeme *word)
{
    int previous = parser->previous_symbol;
    if (is(word, "const"))
        return SYMBOL_CONST;
    bool follows_unnamed_port = previous == '*' && is_word(word + 1) && is(word + 2, "*");
    if (is_any(word, "in out") && (previous == SYMBOL_NAME || previous == SYMBOL_PARENTHESES || follows_unnamed_port))
        return is(word, "in") ? SYMBOL_IN : SYMBOL_OUT;
    return SYMBOL_NAME;
}

static int section_keyword(struct parser *parser, const struct lexeme *word)
{
    parser->next++; // the colon
    parser->section = is(word, "variables") ? IN_VARIABLES : is(word, "operations") ? IN_OPERATIONS : IN_SUBPROCESSES;
    return is(word, "variables") ? SYMBOL_VARIABLES : is(word, "operations") ? SYMBOL_OPERATIONS : SYMBOL_SUBPROCESSES;
}

static int call_keyword(const struct parser *parser, const struct lexeme *word)
{
    if (parser->previous_symbol == '.' || parser->previous_symbol == SYMBOL_START_CALL)
        return SYMBOL_NAME;
    return is(word, "in") ? SYMBOL_IN : is(word, "out") ? SYMBOL_OUT : is(word, "else") ? SYMBOL_ELSE : SYMBOL_NAME;
}

static int word_symbol(struct parser *parser, struct lexeme *word)
{
    switch (parser->item->kind) {
    case ITEM_PROCESS:
        if (starts_section(word))
            return section_keyword(parser, word);
        return parser->section == IN_OPERATIONS ? signature_keyword(parser, word) : SYMBOL_NAME;
    case ITEM_INSTANCES:
        return is_any(word, "static extern") ? SYMBOL_STORAGE : SYMBOL_NAME;
    case ITEM_DEFINITION:
        if (parser->previous_symbol == SYMBOL_START_LEAF && is(word, "operation"))
            return SYMBOL_OPERATION;
        return parser->is_in_schedule ? schedule_keyword(parser, word) : signature_keyword(parser, word);
    case ITEM_CALL:
        return call_keyword(parser, word);
    default:
        return SYMBOL_NAME;
    }
}

// Brackets

static bool opens_c_text(const struct parser *parser, const struct lexeme *opener)
{
    if (is(opener, "["))
        return true;
    if (is(opener, "{"))
        return parser->is_in_schedule || parser->item->kind == ITEM_TOKEN || parser->item->kind == ITEM_CALL ||
               parser->section != NO_SECTION;
    switch (parser->previous_symbol) {
    case SYMBOL_WHILE:
        return !is(opener - 2, "parallel");
    case SYMBOL_NAME:
    case SYMBOL_IF:
    case SYMBOL_IFELSE:
    case SYMBOL_FOR:
    case SYMBOL_INDEXED:
    case SYMBOL_FLOW_CONTROL:
        return true;
    default:
        return false;
    }
}

static int sign_symbol(struct parser *parser, struct lexeme *sign)
{
    if (is_opener(sign) && sign->partner && opens_c_text(parser, sign)) {
        parser->next = after(sign);
        return is(sign, "(") ? SYMBOL_PARENTHESES : is(sign, "[") ? SYMBOL_BRACKETS : SYMBOL_BRACES;
    }
    if (is(sign, "(") && sign->depth - parser->item->text.first->depth > NESTING_LIMIT) {
        error_at(parser->unit, only(sign), "this schedule is nested more than %d deep", NESTING_LIMIT);
        hint(parser->unit, "move a part of it into an operation of its own");
        return SYMBOL_GRAMMAR_error;
    }
    if (is(sign, "}"))
        parser->section = NO_SECTION;
    if (is_any(sign, "( ) { } , ; . *"))
        return *sign->text;
    return is(sign, ">->") ? SYMBOL_ARROW : is(sign, "::") ? SYMBOL_SCOPE : SYMBOL_OTHER;
}

static int read_symbol(struct parser *parser)
{
    struct lexeme *at = parser->next;
    if (!parser->previous_symbol) {
        parser->next += parser->item->kind != ITEM_INSTANCES;
        return start_symbol(parser->item);
    }
    if (at >= parser->item->text.end)
        return SYMBOL_END;
    parser->next = end_of_c_text(parser);
    if (parser->next > at)
        return SYMBOL_C_TEXT;
    parser->next = at + 1;
    return is_word(at) ? word_symbol(parser, at) : sign_symbol(parser, at);
}

int next_symbol(struct parser *parser, struct span *place)
{
    parser->current = parser->next;
    parser->is_in_schedule |= parser->previous_symbol == '{' && parser->item->kind == ITEM_DEFINITION;
    int symbol = read_symbol(parser);
    *place = (struct span){parser->current, parser->next};
    if (symbol != SYMBOL_END)
        parser->previous_symbol = symbol;
    return symbol;
}

// A token or process with a syntax error is kept, so that each use of it does not bring another error.
bool parse_construct(struct unit *unit, struct item *item)
{
    struct parser parser = {.unit = unit, .item = item, .next = item->text.first};
    bool is_whole = grammar_parse(&parser) == 0 && !parser.has_failed;
    if (item->kind == ITEM_PROCESS)
        item->process->is_broken = !is_whole;
    unit->is_incomplete |= item->kind == ITEM_INSTANCES && !is_whole;
    return is_whole || item->kind == ITEM_PROCESS || (item->kind == ITEM_TOKEN && item->token);
}
