// Says what the grammar expected and what it found, and guesses at the slip behind it.
#include "check/check.h"
#include "parse/parser.h"

#include <string.h>

struct fault {
    struct unit *unit;
    const struct parser *parser;
    struct lexeme *first, *found; // of the construct; what did not fit
    const char *const *expected;
    int expected_count;
};

static bool expects(const struct fault *fault, const char *symbol)
{
    for (int i = 0; i < fault->expected_count; i++)
        if (same(fault->expected[i], symbol))
            return true;
    return false;
}

static const char *list_expected(const struct fault *fault)
{
    if (expects(fault, "'ifelse'"))
        return "a step";
    if (expects(fault, "C text"))
        return "an expression";
    // Any name could go on with arguments, an index or a path. That is rarely what is missing.
    struct strings likely = {0};
    for (int i = 0; i < fault->expected_count; i++)
        if (!is_among(fault->expected[i], "'(...)' '[...]' '.' 'on' 'any' 'on_start:'") || fault->expected_count == 1)
            strings_add(&likely, &fault->unit->arena, fault->expected[i]);
    struct text list = {0};
    for (int i = 0; i < likely.count; i++)
        text_format(&list, "%s%s", i == 0 ? "" : i == likely.count - 1 ? " or " : ", ", likely.items[i]);
    return text_finish(&list, &fault->unit->arena);
}

static const char *describe_found(const struct fault *fault)
{
    if (fault->found->kind == LEXEME_EDGE)
        return "the end of the file";
    return arena_format(&fault->unit->arena, "'%.40s'", fault->found->text);
}

static bool hint_keyword(const struct fault *fault, const struct lexeme *word, const char *keywords)
{
    struct guess guess = {.wrong = word->text};
    for (const char *at = keywords; *at && is_word(word); at += *at == ' ') {
        size_t length = strcspn(at, " ");
        guess_offer(&guess, arena_copy(&fault->unit->arena, at, length));
        at += length;
    }
    return guess.best && !is(word, guess.best) && hint_guess_at(fault->unit, &guess, word);
}

// The word that starts the step in which the fault lies, if the step is a word and a parenthesis so far.
static struct lexeme *word_before(struct lexeme *found)
{
    return is(found - 1, ")") && found[-1].partner ? found[-1].partner - 1 : found - 1;
}

// The keyword of the construct whose head holds the fault or ends just before it, or NULL.
static struct lexeme *parallel_keyword_near(const struct fault *fault)
{
    struct lexeme *at = fault->found;
    if (is(at - 1, ")") && at[-1].partner && !is(at, ",") && !is(at, ")"))
        at = at[-1].partner;
    else
        for (int depth = at->depth + is_closer(at); at > fault->first && (at->depth >= depth || !is(at, "("));)
            at--;
    if (is(at - 1, "while") && is(at - 2, "parallel"))
        return at - 2;
    return is(at - 1, "parallel") ? at - 1 : NULL;
}

static void hint_at_shape(const struct fault *fault, struct lexeme *keyword)
{
    if (is(keyword + 1, "while"))
        hint(fault->unit, "the form is 'parallel while (split, merge, home, Type Result) (schedule)'");
    else if (is(word_before(keyword), "indexed"))
        hint(fault->unit, "the form is 'indexed (...) parallel (split, merge, home, Type Result) (schedule)'");
    else
        hint(fault->unit,
             "the form is 'parallel (home, Type Result) ((split, schedule, merge) ...)'; for many parts of "
             "one kind, write 'parallel while' or 'indexed (...) parallel'");
}

static bool hint_step_keyword(const struct fault *fault, const struct lexeme *word)
{
    struct guess guess = {.wrong = word->text};
    if (is_word(word))
        offer_step_keywords(&guess);
    return guess.best && !is(word, guess.best) && hint_guess_at(fault->unit, &guess, word);
}

// The `exchange` or `allreduce` in whose parentheses the fault lies, or NULL.
static struct lexeme *collective_round(const struct fault *fault)
{
    for (struct lexeme *at = fault->found; at > fault->first; at--)
        if (is_any(at, "exchange allreduce") && is(at + 1, "(") && contains(group(at + 1), fault->found))
            return at;
    return NULL;
}

static bool hint_in_construct(const struct fault *fault)
{
    struct unit *unit = fault->unit;
    struct lexeme *found = fault->found, *collective = collective_round(fault);
    if (collective && is(collective, "exchange"))
        hint(unit,
             "the form is 'exchange ((from member, split, merge) ...)'; 'indexed (...)' may stand before a source");
    else if (collective)
        hint(unit, "the form is 'allreduce (split, combine, merge)'");
    else if (is(found, "for") && is(found - 1, "parallel"))
        hint(unit, "'parallel for' is a statement of C functions; in a schedule, write 'indexed (...) parallel'");
    else if (is(found, "on"))
        hint(unit, "'on' follows the split of a 'parallel while' or 'indexed'; the merge runs on the home");
    else if (is_any(found - 1, "team retry") && !is(found, "("))
        hint(unit, "write '%s'", is(found - 1, "team") ? "team (Worker[*])" : "retry (2)");
    else
        return false;
    return true;
}

static void hint_in_schedule(const struct fault *fault)
{
    struct unit *unit = fault->unit;
    struct lexeme *found = fault->found, *parallel = parallel_keyword_near(fault);
    if (hint_in_construct(fault))
        return;
    if (is(found, "else"))
        hint(unit, "a choice between two schedules is 'ifelse (condition) (first) (second)'");
    else if (is(found, "{"))
        hint(unit, "in a schedule, parentheses group steps, not braces");
    else if (is(found - 1, ";") && !is(found, ")"))
        hint(unit, "a schedule is one chain: join its steps with '>->', not ';'");
    else if (is(found, ";") && is(found + 1, ")"))
        hint(unit, "remove it: the only ';' of a schedule is at its end");
    else if (is(found, "[") && is_word(found - 1))
        hint(unit, "an operation takes its arguments in parentheses");
    else if (is(found, "}") && is(found - 1, "{"))
        hint(unit, "a schedule has at least one step, as in 'Worker[0].Operation;'");
    else if (is_any(found, "-> >> > | - = ::") && expects(fault, "'>->'"))
        hint(unit, "steps are joined by '>->', and the names in a path by '.'");
    else if (hint_step_keyword(fault, word_before(found)) || hint_step_keyword(fault, found))
        return;
    else if (is(word_before(found), "call"))
        hint(unit, "'call' is a statement of C functions; in a schedule, name the operation as a step");
    else if (expects(fault, "'indexed'") && !expects(fault, "'ifelse'"))
        hint(unit, "modifiers such as 'flow_control (n)' and 'ordered' stand before 'parallel while' or 'indexed'");
    else if (is(word_before(found), "indexed"))
        hint(unit, "the form is 'indexed (...) parallel (split, merge, home, Type Result) (schedule)'");
    else if (parallel)
        hint_at_shape(fault, parallel);
    else if (is(found, "(") && expects(fault, "'>->'"))
        hint(unit, "join steps with '>->'; only 'ifelse' takes two schedules");
    else if (is_word(found) && expects(fault, "'>->'"))
        hint(unit, "join steps with '>->'");
    else if (expects(fault, "'('"))
        hint(unit, "a body stands in parentheses, as in 'if (condition) (Worker[0].Operation)'");
    else if (is(found, ")") && expects(fault, "','"))
        hint(unit, "each branch is '(split, schedule, merge)', with 'void' for a split or merge that does nothing");
}

static bool hint_in_signature(const struct fault *fault)
{
    struct lexeme *found = fault->found;
    if (expects(fault, "'*'"))
        hint(fault->unit, "tokens are passed by pointer: write '%s *%s'", found[-1].text,
             is_word(found) ? found->text : "name");
    else if (is(found, "in"))
        hint(fault->unit, "an operation has one 'in', and then one 'out'");
    else if (is_any(found, "out ,"))
        hint(fault->unit, "an operation takes one token and gives one; further inputs are parameters, as in 'Name (int "
                          "level) in ...'");
    else
        return hint_keyword(fault, found, "in out");
    return true;
}

static void hint_in_process(const struct fault *fault)
{
    static const char sections[] = "subprocesses variables operations", hooks[] = "on_start on_stop on_restart";
    struct unit *unit = fault->unit;
    struct lexeme *found = fault->found;
    struct lexeme *label =
        is(found, ":") || is_any(found - 1, sections) || is_any(found - 1, hooks) ? found - 1 : found;
    if (is_any(label, hooks))
        hint(unit, "write '%s: { ... }'", label->text);
    else if (found >= after(fault->first + 2))
        hint(unit, "instances follow as 'Name, Other;'; arrays of threads belong in a 'subprocesses:' section");
    else if (is_any(label, sections))
        hint(unit, "a section starts with '%s:'", label->text);
    else if (is(label + 1, ":") && (hint_keyword(fault, label, sections) || hint_keyword(fault, label, hooks)))
        return;
    else if (fault->parser->section == NO_SECTION || is(label + 1, ":"))
        hint(unit, "each member stands in a section: 'subprocesses:', 'variables:' or 'operations:'");
    else if (fault->parser->section == IN_SUBPROCESSES)
        hint(unit,
             "a subprocess is 'Type Name;', 'Type Name[size];' or 'Type Name[];'; for more dimensions, nest processes");
    else if (is_any(found - 1, "leaf operation"))
        hint(unit, "a declaration starts with the operation's name: remove '%s'", found[-1].text);
    else if (!hint_in_signature(fault))
        hint(unit, "an operation is declared as 'Name (parameters) in InputT *input out OutputT *output;'");
}

static void hint_in_head(const struct fault *fault)
{
    if (expects(fault, "'::'") || expects(fault, "'operation'"))
        hint(fault->unit, "a definition starts '%soperation ProcessT::Name'", is(fault->first, "leaf") ? "leaf " : "");
    else if (is(fault->found, ";"))
        hint(fault->unit, "a definition has a body in braces; the process's 'operations:' section is what declares it");
    else
        hint_in_signature(fault);
}

static void hint_in_call(const struct fault *fault)
{
    if (is(fault->found - 1, "else"))
        hint(fault->unit, "the 'else' of a call takes braces; if this 'else' belongs to an 'if', put a ';' before it");
    else if (is(fault->found, "every") || is(word_before(fault->found), "every"))
        hint(fault->unit, "the form is 'every (seconds) { ... }', before any 'else'");
    else if (is_any(fault->found, ":: ->"))
        hint(fault->unit, "the names in a path are joined by '.'");
    else
        hint(fault->unit, "the form is 'call Instance.Operation(arguments) in input out output;'");
}

static void hint_in_loop(const struct fault *fault)
{
    if (is(fault->found - 1, "else"))
        hint(fault->unit, "an 'else' after a 'parallel for' is its own, and takes braces; for that of an 'if', put the "
                          "loop in braces");
    else if (!hint_for_openmp_clause(fault->unit, fault->found) &&
             !(is(fault->found + 1, "(") && hint_keyword(fault, fault->found, "in out inout reduce")))
        hint(fault->unit, "the form is 'parallel for (int i = 0; i < n; i++) in (...) out (...) { body }', with braces "
                          "round the body");
}

static void add_hint(const struct fault *fault)
{
    switch (fault->parser->item->kind) {
    case ITEM_PROCESS:
        hint_in_process(fault);
        break;
    case ITEM_DEFINITION:
        (fault->parser->is_in_schedule ? hint_in_schedule : hint_in_head)(fault);
        break;
    case ITEM_CALL:
        hint_in_call(fault);
        break;
    case ITEM_LOOP:
        hint_in_loop(fault);
        break;
    case ITEM_INSTANCES:
        hint(fault->unit, "an instance is 'ProcessT Name;'; arrays of threads belong in a 'subprocesses:' section");
        break;
    case ITEM_COUNT:
        hint(fault->unit,
             "it takes an array of threads, as in 'cap_count(Farm.Worker)'; an open array's size is cap_length");
        break;
    case ITEM_SET_COUNT:
        hint(fault->unit, "it takes an array of threads and a size, as in 'cap_set_count(Farm.Worker, 4)'");
        break;
    default:
        break;
    }
}

// The caret then belongs at the end of the line before, not on what happens to come next.
static bool lacks_semicolon(const struct fault *fault)
{
    struct lexeme *found = fault->found;
    if (!expects(fault, "';'"))
        return false;
    bool is_past_end = found >= fault->parser->item->text.end || is(found, "}");
    return is_past_end || (found[-1].line < found->line && !fault->parser->is_in_schedule && !is_any(found, "in out") &&
                           !is(found + 2, "*"));
}

// A body in C after `operation` is no schedule, and the missing `leaf` is the thing to say.
static bool lacks_leaf(const struct fault *fault)
{
    const struct process *owner = table_get(&fault->unit->processes, fault->first[1].text);
    return fault->parser->is_in_schedule && !fault->parser->item->outer && is(fault->first, "operation") && owner &&
           !owner->members && !owner->is_broken;
}

void report_syntax_error(struct parser *parser, const char *const *expected, int expected_count)
{
    struct unit *unit = parser->unit;
    struct fault fault = {unit, parser, parser->item->text.first, parser->current, expected, expected_count};
    if (parser->has_failed && fault.found >= parser->item->text.end)
        return; // recovery from the last error has run off the end
    parser->has_failed = true;
    if (lacks_leaf(&fault)) {
        reject_schedule_on_real_thread(unit, fault.first);
    } else if (lacks_semicolon(&fault)) {
        error_at(unit, only(fault.found - 1), "expected ';' after '%.40s', found %s", fault.found[-1].text,
                 describe_found(&fault));
        label(unit, "add ';' after this");
        fix(unit, only(fault.found - 1), "%s;", fault.found[-1].text);
    } else {
        error_at(unit, only(fault.found), "expected %s, found %s", list_expected(&fault), describe_found(&fault));
        add_hint(&fault);
    }
}
