// Gives the grammar its symbols, one at a time. What the grammar could take next decides whether a word is a keyword
// (keywords.c), and whether a bracket stands for itself or opens a piece of C, which is one symbol.
#include "base/diagnostics.h"
#include "parse.h"
#include "parse/extents.h"

bool can_take(struct parser *parser, int symbol)
{
    if (!parser->knows_takeable)
        list_takeable(parser->state, parser->takeable);
    parser->knows_takeable = true;
    return parser->takeable[symbol];
}

struct lexeme *owner_name(const struct item *item)
{
    return item->outer ? item->outer->process->name : item->text.first + 1;
}

// Pieces of C that have no brackets round them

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

static bool starts_every(struct lexeme *at)
{
    return is(at, "every") && is(at + 1, "(") && is(after(at + 1), "{");
}

// Where the C text that starts at the next lexeme ends. That is the next lexeme itself if none starts there.
static struct lexeme *end_of_c_text(const struct parser *parser)
{
    struct lexeme *first = parser->next, *at = first, *end = parser->item->text.end;
    int previous = parser->previous_symbol;
    if (parser->item->kind == ITEM_SET_COUNT && previous == ',')
        return find_outside_brackets((struct span){first, end - 1}, ",");
    if (previous == SYMBOL_FROM)
        while (at < end && !is_any(at, ", )"))
            at = after(at);
    if (parser->section == IN_VARIABLES && !starts_section(at))
        while (at < end && !is_any(at, "; }"))
            at = after(at);
    if (parser->item->kind == ITEM_CALL && (previous == SYMBOL_IN || previous == SYMBOL_OUT)) {
        while (at < end && !is_any(at, "; else , =") && !starts_every(at)) {
            at = after(at);
            bool is_cpp = is(at - 1, "new"); // habits.c has more to say
            if ((previous == SYMBOL_IN && ends_input(at)) || (breaks_expression(at) && !is_cpp))
                break;
        }
    }
    return at;
}

// Symbols

static int sign_symbol(struct parser *parser, struct lexeme *sign)
{
    if (is_opener(sign) && sign->partner && !can_take(parser, *sign->text)) {
        parser->next = after(sign);
        return is(sign, "(") ? SYMBOL_PARENTHESES : is(sign, "[") ? SYMBOL_BRACKETS : SYMBOL_BRACES;
    }
    int depth = sign->depth - parser->item->text.first->depth;
    if (is(sign, "(") && depth > NESTING_LIMIT) {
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
    if (at >= parser->item->text.end)
        return SYMBOL_END;
    parser->next = end_of_c_text(parser);
    if (parser->next > at)
        return SYMBOL_C_TEXT;
    parser->next = at + 1;
    if (!is_word(at))
        return sign_symbol(parser, at);
    int symbol = word_symbol(parser, at);
    if (starts_section(at)) {
        parser->next++; // the colon
        parser->section = symbol == SYMBOL_VARIABLES      ? IN_VARIABLES
                          : symbol == SYMBOL_OPERATIONS   ? IN_OPERATIONS
                          : symbol == SYMBOL_SUBPROCESSES ? IN_SUBPROCESSES
                                                          : NO_SECTION;
    }
    return symbol;
}

// `start` tells the grammar what to expect, and `first` is the lexeme after those that it stands for.
static bool parse(struct unit *unit, struct item *item, int start, struct lexeme *first)
{
    struct parser parser = {.unit = unit, .item = item, .next = first, .current = item->text.first};
    parser.state = grammar_pstate_new();
    int status = YYPUSH_MORE;
    for (int symbol = start; parser.state; symbol = read_symbol(&parser)) {
        struct span place = {parser.current, parser.next};
        if (symbol != SYMBOL_END)
            parser.previous_symbol = symbol;
        status =
            grammar_push_parse(parser.state, symbol, &(GRAMMAR_STYPE){.SYMBOL_NAME = place.first}, &place, &parser);
        if (status != YYPUSH_MORE)
            break;
        parser.is_in_schedule |= symbol == '{' && item->kind == ITEM_DEFINITION;
        parser.knows_takeable = false;
        parser.current = parser.next;
    }
    grammar_pstate_delete(parser.state);
    return status == 0 && !parser.has_failed;
}

// A token or process with a syntax error is kept, so that each use of it does not bring another error.
bool parse_construct(struct unit *unit, struct item *item)
{
    static const int starts[] = {
        [ITEM_TOKEN] = SYMBOL_START_TOKEN,         [ITEM_PROCESS] = SYMBOL_START_PROCESS,
        [ITEM_INSTANCES] = SYMBOL_START_INSTANCES, [ITEM_DEFINITION] = SYMBOL_START_OPERATION,
        [ITEM_CALL] = SYMBOL_START_CALL,           [ITEM_LOOP] = SYMBOL_START_LOOP,
        [ITEM_COUNT] = SYMBOL_START_COUNT,         [ITEM_SET_COUNT] = SYMBOL_START_SET_COUNT,
    };
    struct lexeme *first = item->text.first;
    bool is_leaf = item->kind == ITEM_DEFINITION && is(first, "leaf");
    bool has_opening_word = item->kind != ITEM_INSTANCES && item->kind != ITEM_LOOP;
    bool is_whole = parse(unit, item, is_leaf ? SYMBOL_START_LEAF : starts[item->kind], first + has_opening_word);
    if (item->kind == ITEM_PROCESS && !item->process) // its name is one of C's keywords
        return false;
    if (item->kind == ITEM_PROCESS)
        item->process->is_broken = !is_whole;
    unit->is_incomplete |= item->kind == ITEM_INSTANCES && !is_whole;
    return is_whole || item->kind == ITEM_PROCESS || (item->kind == ITEM_TOKEN && item->token);
}

// Only the whole process shows whether a body is C or a schedule.
void parse_inline_definitions(struct unit *unit, struct item *outer)
{
    struct process *process = outer->process;
    for (struct operation *operation = process->operations; operation; operation = operation->next) {
        struct lexeme *brace = operation->brace;
        if (!brace)
            continue;
        bool is_leaf = !process->members;
        struct item *item = new_item(unit, ITEM_DEFINITION,
                                     (struct span){operation->signature.name, is_leaf ? brace + 1 : after(brace)});
        item->outer = outer;
        item->definition = NEW(&unit->arena, struct definition);
        *item->definition =
            (struct definition){is_leaf, process->name, brace, operation->signature, .operation = operation};
        if (is_leaf || (!reject_directives(unit, group(brace)) && parse(unit, item, SYMBOL_START_SCHEDULE, brace)))
            keep_item(unit, item);
        else
            unit->has_broken_definition = true;
    }
}
