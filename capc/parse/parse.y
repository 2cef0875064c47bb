/* The grammar of CAP's constructs. find.c starts it once for each, and feed.c gives it a bracketed piece of C as one
 * symbol. Actions build the tree and nothing else; the unit's arena owns the nodes. */

%require "3.6"
%define api.pure full
%define api.push-pull push
%define api.prefix {grammar_}
%define api.token.prefix {SYMBOL_}
%define api.value.type union
%define api.location.type {struct span}
%define parse.error custom
%define parse.lac full
%locations
%parse-param {struct parser *parser}
%expect 0

%code requires {
#include "parse/parser.h"
}

%code {
#define YYLLOC_DEFAULT(whole, parts, count) \
    ((whole) = (struct span){(count) ? YYRHSLOC(parts, 1).first : YYRHSLOC(parts, 0).end, YYRHSLOC(parts, count).end})

#define ARENA (&parser->unit->arena)
#define MAKE(type, ...) ((struct type *)memcpy(NEW(ARENA, struct type), &(struct type){__VA_ARGS__}, sizeof(struct type)))
#define EMPTY ((struct list){NULL, NULL})
#define LIST(node) single(node)
#define JOIN(type, left, right) \
    ((left).last ? (((struct type *)(left).last)->next = (right).first, (struct list){(left).first, (right).last}) : (right))
#define ADD(place, node) (*parser->place = (node), parser->place = &(*parser->place)->next)

#include <string.h>

static struct list single(void *node)
{
    return (struct list){node, node};
}

/* Only for an exhausted stack, which the nesting limit forestalls. */
static void yyerror(const struct span *place, struct parser *parser, const char *message)
{
    (void)place, (void)message;
    report_syntax_error(parser, NULL, 0);
}
}

%token END 0 "the end of the construct"
%token START_TOKEN START_PROCESS START_INSTANCES START_LEAF START_OPERATION START_SCHEDULE START_CALL START_LOOP
%token START_COUNT START_SET_COUNT
%token <struct lexeme *>
    NAME "a name"  PARENTHESES "'(...)'"  BRACKETS "'[...]'"  BRACES "'{...}'"  C_TEXT "C text"
    SUBPROCESSES "'subprocesses:'"  VARIABLES "'variables:'"  OPERATIONS "'operations:'"
    OPERATION "'operation'"  STORAGE "'extern'"  CONST "'const'"  IN "'in'"  OUT "'out'"  ELSE "'else'"
    IF "'if'"  IFELSE "'ifelse'"  WHILE "'while'"  FOR "'for'"  PARALLEL "'parallel'"  INDEXED "'indexed'"
    FLOW_CONTROL "'flow_control'"  ORDERED "'ordered'"  SCOPE "'::'"  ARROW "'>->'"  OTHER "something else"
    HOOK "'on_start:'"  REDUCE "'reduce'"  RETRY "'retry'"  TEAM "'team'"  ON "'on'"  VOTE "'any'"
    EXCHANGE "'exchange'"  FROM "'from'"  ALLREDUCE "'allreduce'"  INOUT "'inout'"  EVERY "'every'"

%type <struct lexeme *> arguments index storage optional_name clause_keyword
%type <struct span> call_input call_output
%type <struct port> input output port
%type <struct signature> signature
%type <struct list> instances route schedule block step modifiers branches sources clauses
%type <struct ending> every otherwise ending
%type <struct hop *> hop
%type <struct path> path
%type <struct path *> split_thread
%type <struct collective *> collective
%type <struct invocation> invocation
%type <struct step *> control test parallel
%type <struct loop *> loop
%type <struct modifier *> modifier
%type <struct helper> helper
%type <struct result> result
%type <struct construct *> farm
%type <struct branch *> branch source

%%

/* Each START_ symbol stands for the word that opens its construct. */
construct
    : START_TOKEN NAME BRACES
        { parser->item->token = MAKE(token, .name = $2, .members = read_members(ARENA, inside($3))); }
      ';'
    | START_PROCESS NAME
        {
            struct process *process = MAKE(process, .name = $2, .order = parser->item->order);
            parser->item->process = process;
            parser->last_member = &process->members;
            parser->last_variable = &process->variables;
            parser->last_operation = &process->operations;
            parser->last_hook = &process->hooks;
        }
      '{' sections '}' process_instances ';'
    | START_INSTANCES storage NAME instances ';'
        {
            parser->item->instances = $4.first;
            for (struct instance *instance = $4.first; instance; instance = instance->next) {
                instance->storage = $2;
                instance->type_name = $3;
            }
        }
    | START_LEAF OPERATION NAME SCOPE signature '{'
        { parser->item->definition = MAKE(definition, true, $3, @6.first, .signature = $5); }
    | START_OPERATION NAME SCOPE signature '{' schedule ';' '}'
        { parser->item->definition = MAKE(definition, false, $2, @5.first, $4, .schedule = $6.first); }
    | START_SCHEDULE '{' schedule ';' '}'
        { parser->item->definition->schedule = $3.first; }
    | START_CALL invocation call_input call_output ';'
        { parser->item->call = MAKE(call, $2, $3, .output = $4); }
    | START_CALL invocation call_input call_output ending
        { parser->item->call = MAKE(call, $2, $3, $4, $5); }
    | START_LOOP modifiers PARALLEL FOR loop clauses BRACES
        { parser->item->loop = MAKE(parallel_for, {.list = $2.first}, $5, $6.first, .body = $7); }
      loop_ending
    | START_COUNT '(' path ')'
        { parser->item->count = MAKE(count, .path = $3); }
    | START_SET_COUNT '(' path ',' C_TEXT ')'
        { parser->item->count = MAKE(count, $3, @5); }
    ;

/* Threads */

sections
    : %empty
    | sections SUBPROCESSES subprocesses
    | sections VARIABLES variables
    | sections OPERATIONS operations
    | sections HOOK BRACES      { ADD(last_hook, MAKE(hook, .keyword = $2, .brace = $3)); }
    ;

process_instances
    : %empty
    | instances
        {
            parser->item->process->instances = $1.first;
            for (struct instance *instance = $1.first; instance; instance = instance->next)
                instance->type_name = parser->item->process->name;
        }
    ;

subprocesses
    : %empty
    | subprocesses members ';'
    | subprocesses error ';'    { yyerrok; }
    ;

members
    : NAME NAME index           { ADD(last_member, MAKE(member, .type_name = $1, .name = $2, .size = $3)); }
    | members ',' NAME index    { ADD(last_member, MAKE(member, .type_name = @1.first, .name = $3, .size = $4)); }
    ;

variables
    : %empty
    | variables C_TEXT ';'      { ADD(last_variable, read_declaration(ARENA, @2)); }
    | variables ';'
    ;

operations
    : %empty
    | operations signature ';'  { ADD(last_operation, MAKE(operation, .signature = $2, .owner = parser->item->process)); }
    | operations signature BRACES optional_semicolon
        { ADD(last_operation, MAKE(operation, .signature = $2, .owner = parser->item->process, .brace = $3)); }
    | operations error BRACES   { yyerrok; }
    | operations error ';'      { yyerrok; }
    ;

signature
    : NAME arguments input output { $$ = (struct signature){@$, $1, $2, read_parameters(ARENA, $2), $3, $4}; }
    ;

input:  %empty { $$ = (struct port){0}; } | IN port  { $$ = $2; } ;
output: %empty { $$ = (struct port){0}; } | OUT port { $$ = $2; } ;

port
    : NAME '*' optional_name        { $$ = (struct port){$1, $3, false}; }
    | CONST NAME '*' optional_name  { $$ = (struct port){$2, $4, true}; }
    ;

instances
    : NAME                      { $$ = LIST(MAKE(instance, .name = $1)); }
    | instances ',' NAME        { struct list one = LIST(MAKE(instance, .name = $3)); $$ = JOIN(instance, $1, one); }
    ;

/* Paths and calls */

hop: NAME index                 { $$ = MAKE(hop, .name = $1, .index = $2); } ;

route
    : %empty                    { $$ = EMPTY; }
    | route hop '.'             { $$ = JOIN(hop, $1, LIST($2)); }
    ;

path: route hop                 { $$ = (struct path){.text = @$, .hops = JOIN(hop, $1, LIST($2)).first}; } ;

invocation
    : route NAME arguments      { $$ = (struct invocation){{.text = {@1.first, $1.first ? $2 - 1 : $2}, .hops = $1.first}, $2, $3, NULL}; }
    ;

call_input:  %empty { $$ = (struct span){0}; } | IN C_TEXT  { $$ = @2; } ;
call_output: %empty { $$ = (struct span){0}; } | OUT C_TEXT { $$ = @2; } ;

ending
    : every
    | otherwise
    | every otherwise           { $$ = $1; $$.else_block = $2.else_block; }
    ;

every:     EVERY PARENTHESES BRACES { $$ = (struct ending){$2, $3, NULL}; } ;
otherwise: ELSE BRACES              { $$ = (struct ending){.else_block = $2}; } ;

/* `parallel for`. What stands in a clause is C's declarations, which check/clauses.c takes apart. */

clauses
    : %empty                    { $$ = EMPTY; }
    | clauses clause_keyword PARENTHESES
        { struct list one = LIST(MAKE(clause, .keyword = $2, .parenthesis = $3)); $$ = JOIN(clause, $1, one); }
    ;

clause_keyword: IN | OUT | INOUT | REDUCE ;

loop_ending: %empty | ending    { parser->item->loop->ending = $1; } ;

/* Schedules */

schedule
    : step
    | schedule ARROW step       { $$ = JOIN(step, $1, $3); }
    ;

block: '(' schedule ')'         { $$ = $2; } ;

step
    : invocation                { $$ = LIST(MAKE(step, .kind = STEP_INVOKE, .head = @1, .invocation = $1)); }
    | block
    | control                   { $$ = LIST($1); $1->head = only(@1.first); }
    | modifiers parallel        { $$ = LIST($2); $2->head = only(@2.first); $2->construct->modifiers.list = $1.first; }
    | modifiers collective
        { $$ = LIST(MAKE(step, .kind = STEP_COLLECTIVE, .head = only(@2.first), .collective = $2)); $2->modifiers.list = $1.first; }
    ;

control
    : IF test block             { $$ = $2; $$->kind = STEP_IF; $$->body = $3.first; }
    | IFELSE test block block   { $$ = $2; $$->kind = STEP_IFELSE; $$->body = $3.first; $$->otherwise = $4.first; }
    | WHILE test block          { $$ = $2; $$->kind = STEP_WHILE; $$->body = $3.first; }
    | FOR loop block            { $$ = MAKE(step, .kind = STEP_FOR, .loop = $2, .body = $3.first); }
    ;

test
    : PARENTHESES               { $$ = MAKE(step, .condition = $1); }
    | VOTE PARENTHESES          { $$ = MAKE(step, .condition = $2); $$->collective = MAKE(collective, COLLECTIVE_VOTE, .keyword = $1); }
    ;

loop: PARENTHESES               { $$ = MAKE(loop, .parenthesis = $1); } ;

modifiers
    : %empty                    { $$ = EMPTY; }
    | modifiers modifier        { $$ = JOIN(modifier, $1, LIST($2)); }
    ;

modifier
    : FLOW_CONTROL PARENTHESES  { $$ = MAKE(modifier, .keyword = $1); }
    | ORDERED                   { $$ = MAKE(modifier, .keyword = $1); }
    | REDUCE                    { $$ = MAKE(modifier, .keyword = $1); }
    | RETRY PARENTHESES         { $$ = MAKE(modifier, .keyword = $1); }
    | TEAM '(' path ')'         { $$ = MAKE(modifier, .keyword = $1, .path = $3); }
    ;

parallel
    : PARALLEL WHILE farm
        { $$ = MAKE(step, .kind = STEP_PARALLEL, .construct = $3); $3->kind = CONSTRUCT_WHILE; }
    | INDEXED loop PARALLEL farm
        { $$ = MAKE(step, .kind = STEP_PARALLEL, .loop = $2, .construct = $4); $4->kind = CONSTRUCT_INDEXED; }
    | PARALLEL '(' path ',' result ')' '(' branches ')'
        {
            struct construct *construct = MAKE(construct, CONSTRUCT_PARALLEL, .home = $3, .result = $5, .branches = $8.first);
            $$ = MAKE(step, .kind = STEP_PARALLEL, .construct = construct);
        }
    ;

farm
    : '(' helper split_thread ',' helper ',' path ',' result ')' block
        {
            struct branch *branch = MAKE(branch, .split = $2, .merge = $5, .body = $11.first);
            $$ = MAKE(construct, .home = $7, .split_thread = $3, .result = $9, .branches = branch);
        }
    ;

split_thread
    : %empty                    { $$ = NULL; }
    | ON path                   { $$ = NEW(ARENA, struct path); *$$ = $2; }
    ;

branches
    : branch                    { $$ = LIST($1); }
    | branches branch           { $$ = JOIN(branch, $1, LIST($2)); }
    ;

branch
    : '(' helper ',' schedule ',' helper ')' { $$ = MAKE(branch, .split = $2, .merge = $6, .body = $4.first); }
    ;

collective
    : EXCHANGE '(' sources ')'  { $$ = MAKE(collective, COLLECTIVE_EXCHANGE, $1, .sources = $3.first); }
    | ALLREDUCE '(' helper ',' helper ',' helper ')'
        {
            struct branch *source = MAKE(branch, .split = $3, .merge = $7);
            $$ = MAKE(collective, COLLECTIVE_ALLREDUCE, $1, .sources = source, .combine = $5);
        }
    ;

sources
    : source                    { $$ = LIST($1); }
    | sources source            { $$ = JOIN(branch, $1, LIST($2)); }
    ;

source
    : '(' FROM C_TEXT ',' helper ',' helper ')'
        { $$ = MAKE(branch, .from = @3, .split = $5, .merge = $7); }
    | INDEXED loop '(' FROM C_TEXT ',' helper ',' helper ')'
        { $$ = MAKE(branch, .loop = $2, .from = @5, .split = $7, .merge = $9); }
    ;

helper: NAME arguments          { $$ = (struct helper){.name = $1, .arguments = $2}; } ;

result
    : NAME                      { $$ = (struct result){$1, NULL, NULL}; }
    | NAME NAME arguments       { $$ = (struct result){$1, $2, $3}; }
    ;

arguments:     %empty { $$ = NULL; } | PARENTHESES ;
index:         %empty { $$ = NULL; } | BRACKETS ;
storage:       %empty { $$ = NULL; } | STORAGE ;
optional_name: %empty { $$ = NULL; } | NAME ;
optional_semicolon: %empty | ';' ;

%%

void list_takeable(const struct grammar_pstate *state, bool takeable[SYMBOL_LIMIT])
{
    _Static_assert(YYMAXUTOK < SYMBOL_LIMIT, "the grammar has outgrown the list");
    yysymbol_kind_t symbols[YYNTOKENS];
    bool is_expected[YYNTOKENS] = {false};
    int count = yypstate_expected_tokens((yypstate *)state, symbols, YYNTOKENS);
    for (int i = 0; i < count; i++)
        is_expected[symbols[i]] = true;
    for (int symbol = 0; symbol <= YYMAXUTOK; symbol++)
        takeable[symbol] = is_expected[YYTRANSLATE(symbol)];
}

static int yyreport_syntax_error(const yypcontext_t *context, struct parser *parser)
{
    yysymbol_kind_t symbols[YYNTOKENS];
    const char *names[YYNTOKENS];
    int count = yypcontext_expected_tokens(context, symbols, YYNTOKENS);
    for (int i = 0; i < count; i++)
        names[i] = yysymbol_name(symbols[i]);
    report_syntax_error(parser, names, count);
    return 0;
}
