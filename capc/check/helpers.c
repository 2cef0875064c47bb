// Checks the signatures of split and merge functions, and shows the right one where they are wrong.
#include "check/check.h"

// A function in its role, with what is known of the types that the role asks for.
struct role {
    struct unit *unit;
    const char *construct; // its name in messages
    struct helper *helper;
    bool is_split, is_while;
    bool reads_whole, reads_part; // which must then be const
    token_type whole, part;       // the input or the result; what is sent or merged
    struct declaration *parameters;
};

static int standard_count(const struct role *role)
{
    return 2 + (role->helper->takes_index || (role->is_split && role->is_while));
}

static struct declaration *parameter_at(const struct role *role, int position)
{
    struct declaration *parameter = role->parameters;
    while (parameter && position--)
        parameter = parameter->next;
    return parameter;
}

// The token type that a parameter names, or NULL.
static token_type named_type(const struct role *role, const struct declaration *parameter)
{
    const struct token *token = token_named_by(role->unit, parameter);
    return token ? token->name->text : has_word(parameter->specifiers, "void") ? VOID_TYPE : NULL;
}

static int indirection(const struct declaration *parameter)
{
    return parameter->declarators->star_count + (parameter->declarators->bracket != NULL);
}

static char *right_signature(const struct role *role)
{
    struct text text = {0};
    const char *name = role->helper->name->text, *part = role->part ? role->part : "PartT";
    const char *whole = role->whole ? role->whole : role->is_split ? "InputT" : "ResultT";
    if (!role->is_split)
        text_format(&text, "void %s(%s *into, %s%s *part", name, whole, role->reads_part ? "const " : "", part);
    else if (role->is_while)
        text_format(&text, "int %s(%s *input, %s *previous, %s **next", name, whole, part, part);
    else
        text_format(&text, "void %s(%s%s *input, %s **part", name, role->reads_whole ? "const " : "", whole, part);
    if (role->helper->takes_index)
        text_format(&text, ", int index");
    int extra = count_arguments(role->helper->arguments), first_extra = count_declarations(role->parameters) - extra;
    for (int i = 0; i < extra && i < NESTING_LIMIT; i++) {
        const struct declaration *given = first_extra >= 2 ? parameter_at(role, first_extra + i) : NULL;
        text_format(&text, ", %s", given ? spell(&role->unit->arena, given->text) : "TYPE argument");
    }
    text_format(&text, ")");
    return text_finish(&text, &role->unit->arena);
}

static bool reject(const struct role *role, struct span place, const char *format, ...) PRINTF(3);

static bool reject(const struct role *role, struct span place, const char *format, ...)
{
    struct unit *unit = role->unit;
    va_list arguments;
    va_start(arguments, format);
    const char *fault = arena_vformat(&unit->arena, format, arguments);
    va_end(arguments);
    const char *noun = role->is_split ? "split" : "merge";
    error_at(unit, only(role->helper->name), "the %s '%s' has the wrong signature: %s", noun, role->helper->name->text,
             fault);
    note_at(unit, place, "it is declared here");
    hint(unit, "the %s of this '%s' is '%s'", noun, role->construct, right_signature(role));
    return false;
}

static bool check_parameter_count(const struct role *role)
{
    int extra = count_arguments(role->helper->arguments), wanted = standard_count(role) + extra;
    int count = count_declarations(role->parameters);
    bool is_variadic = count > standard_count(role) && is(parameter_at(role, count - 1)->text.first, "...");
    if (is_variadic ? wanted >= count - 1 : wanted == count)
        return true;
    reject(role, group(role->helper->function->name + 1), "it has %d parameter%s, but is called with %d", count,
           plural(count), wanted);
    if (count > wanted)
        hint(role->unit, "arguments for further parameters are written in the schedule, as in '%s(value)'",
             role->helper->name->text);
    return false;
}

// As in C, a `void *` parameter takes any token.
static bool check_token_parameter(const struct role *role, int position, token_type wanted, const char *what)
{
    const struct declaration *parameter = parameter_at(role, position);
    token_type type = named_type(role, parameter);
    const char *written = spell(&role->unit->arena, parameter->text);
    if (!type || indirection(parameter) != 1)
        return reject(role, parameter->text, "'%s' must be a pointer to %s", written, what);
    if (!is_void(type) && types_differ(type, wanted))
        return reject(role, parameter->text, "it takes '%s', but %s is %s", written, what,
                      describe_type(role->unit, wanted));
    if (position == !role->is_split)
        role->helper->only_reads = has_word(parameter->specifiers, "const");
    bool only_reads = position == 0 ? role->reads_whole : role->reads_part;
    if (only_reads && !is_void(type) && !has_word(parameter->specifiers, "const")) {
        reject(role, parameter->text, "'%s' must be const, since others may use that token too", written);
        fix(role->unit, (struct span){parameter->text.first, parameter->text.first}, "const ");
        return false;
    }
    return true;
}

static bool check_part_parameter(const struct role *role, const struct declaration *parameter)
{
    token_type type = named_type(role, parameter);
    if (type && !is_void(type) && indirection(parameter) == 2)
        return true;
    if (has_word(parameter->declarators->text, "&") && role->unit->error_count)
        return false; // habits.c has reported it
    return reject(role, parameter->text, "'%s' must be a pointer to a pointer to the part, a token",
                  spell(&role->unit->arena, parameter->text));
}

static bool check_index_parameter(const struct role *role)
{
    const struct declaration *parameter = parameter_at(role, 2);
    if (role->helper->takes_index && !is(parameter->text.first, "..."))
        role->helper->index = parameter;
    if (!role->helper->takes_index ||
        (!indirection(parameter) && !has_word(parameter->specifiers, "float double struct union")))
        return true;
    return reject(role, parameter->text, "'%s' must be an integer, the index",
                  spell(&role->unit->arena, parameter->text));
}

static bool check_return_type(const struct role *role)
{
    const struct function *function = role->helper->function;
    struct lexeme *last = function->name - 1;
    bool must_answer = role->is_split && role->is_while;
    if (must_answer && is_any(last, "void *"))
        return reject(role, only(last), "it must return an int, non-zero to be called again");
    if (!must_answer && !is(last, "void") && (is_basic_type(last) || is_any(last, "* bool")))
        return reject(role, only(last), "it must return void; to report an error, call cap_fail");
    return true;
}

static const char *construct_name(const struct step *step)
{
    static const char *const names[] = {"parallel while", "indexed ... parallel", "parallel"};
    if (!step->construct)
        return step->collective->keyword->text;
    return step->construct->modifiers.reduce ? "reduce" : names[step->construct->kind];
}

// A function with no arguments in the schedule may leave out the index.
static struct role start_role(struct unit *unit, const struct step *step, struct helper *helper, bool is_split)
{
    struct role role = {unit, construct_name(step), helper, is_split,
                        .parameters = read_parameters(&unit->arena, helper->function->name + 1)};
    const struct construct *construct = step->construct;
    bool reduces = construct && construct->modifiers.reduce;
    role.is_while = construct && construct->kind == CONSTRUCT_WHILE;
    role.reads_whole = reduces && is_split;
    role.reads_part = reduces && !is_split;
    helper->takes_index = step->loop && !role.reads_part &&
                          (count_arguments(helper->arguments) || count_declarations(role.parameters) != 2);
    return role;
}

static void check_no_arguments(struct unit *unit, const struct helper *helper)
{
    if (helper->arguments)
        error_at(unit, group(helper->arguments), "'%s' takes no arguments here", helper->name->text);
}

static void check_built_in_split(struct unit *unit, const struct step *step, struct branch *branch)
{
    check_no_arguments(unit, &branch->split);
    if (!step->construct && is(branch->split.name, "void")) {
        error_at(unit, only(branch->split.name), "the split of an '%s' makes a part, so it cannot be 'void'",
                 construct_name(step));
        hint(unit, "name a function, or 'cap_copy' or 'cap_share' for the member's whole token");
        return;
    }
    if (step->construct && step->construct->kind == CONSTRUCT_WHILE) {
        error_at(unit, only(branch->split.name),
                 "'%s' cannot be the split of a 'parallel while', since it would never stop", branch->split.name->text);
        hint(unit, "write a split function, or count the parts with 'indexed (int i = 0; i < n; i++) parallel'");
        return;
    }
    branch->part_type = is(branch->split.name, "void") ? VOID_TYPE : step->input_type;
}

static token_type input_of_body(const struct unit *unit, const struct branch *branch)
{
    const struct operation *first = branch->body ? branch->body->invocation.operation : NULL;
    return first ? known_type(unit, port_type(first->signature.in)) : NULL;
}

void check_split(struct unit *unit, const struct step *step, struct branch *branch)
{
    if (is_any(branch->split.name, "void cap_copy cap_share"))
        check_built_in_split(unit, step, branch);
    if (!branch->split.function)
        return;
    struct role role = start_role(unit, step, &branch->split, true);
    bool is_while = role.is_while;
    role.whole = step->input_type;
    role.part = input_of_body(unit, branch);
    if (!check_parameter_count(&role) || !check_part_parameter(&role, parameter_at(&role, 1 + is_while)))
        return;
    role.part = branch->part_type = named_type(&role, parameter_at(&role, 1 + is_while));
    branch->part_is_const = has_word(parameter_at(&role, 1 + is_while)->specifiers, "const");
    branch->wants_previous = is_while && !is_void(named_type(&role, parameter_at(&role, 1)));
    if (check_token_parameter(&role, 0, role.whole, step->construct ? "the construct's input" : "the member's token") &&
        (!is_while || check_token_parameter(&role, 1, role.part, "the previous part")) && check_index_parameter(&role))
        check_return_type(&role);
}

// A function that folds a part into a whole, each with its type and its name in messages.
struct folding {
    token_type whole, part;
    const char *whole_name, *part_name;
    bool reads_part;
};

static void check_folding(struct unit *unit, const struct step *step, struct helper *helper, struct folding folding)
{
    if (is(helper->name, "void")) {
        check_no_arguments(unit, helper);
    } else if (is_any(helper->name, "cap_copy cap_share")) {
        error_at(unit, only(helper->name), "'%s' is a split, not a merge", helper->name->text);
        hint(unit, "name a merge function, or 'void' to drop the parts");
    }
    if (!helper->function)
        return;
    struct role role = start_role(unit, step, helper, false);
    role.whole = folding.whole;
    role.part = folding.part;
    role.reads_part |= folding.reads_part;
    if (check_parameter_count(&role) && check_token_parameter(&role, 0, role.whole, folding.whole_name) &&
        check_token_parameter(&role, 1, role.part, folding.part_name) && check_index_parameter(&role))
        check_return_type(&role);
}

void check_merge(struct unit *unit, const struct step *step, struct branch *branch)
{
    token_type result = known_type(unit, step->construct->result.type->text);
    token_type part = step->construct->modifiers.reduce ? result : branch->output_type;
    check_folding(unit, step, &branch->merge,
                  (struct folding){result, part, "the construct's result", "the branch's output", false});
}

void check_source_helpers(struct unit *unit, const struct step *step, struct branch *source)
{
    struct helper *combine = &step->collective->combine;
    check_split(unit, step, source);
    token_type part = source->part_type;
    check_folding(
        unit, step, &source->merge,
        (struct folding){step->input_type, part, "the member's token", "the split's part", combine->name != NULL});
    if (combine->name && is(combine->name, "void")) {
        error_at(unit, only(combine->name), "an 'allreduce' needs a function that combines two parts");
        hint(unit, "write 'void combine(%s *into, const %s *part)'", part ? part : "PartT", part ? part : "PartT");
    } else if (combine->name) {
        check_folding(unit, step, combine, (struct folding){part, part, "the split's part", "the split's part", true});
    }
}
