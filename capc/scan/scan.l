/* Cuts a source into C's tokens, plus `>->` and `::`. It knows no keyword: feed.c picks those out by context. */

%top{
#include "scan/scanner.h"
}

%{
#define YY_USER_ACTION scanner_advance(yyextra, yyleng);
#define ADD(kind) scanner_add(yyextra, kind, NULL)
#define ADD_AS(text) scanner_add(yyextra, LEXEME_SIGN, text)

/* GNU C has R"delimiter( ... )delimiter". Returns its length, or 0 if it never ends. */
static int raw_string_length(const struct scanner *scanner, const char *opening, int length)
{
    const char *start = scanner->source->text + scanner->offset, *delimiter = strchr(opening, '"') + 1;
    char closing[32];
    size_t size = (size_t)snprintf(closing, sizeof closing, ")%.*s\"", (int)(opening + length - 1 - delimiter), delimiter);
    const char *end = memmem(start, (size_t)(scanner->source->length - scanner->offset), closing, size);
    return end ? (int)(end + size - start) : 0;
}
%}

%option reentrant 8bit batch never-interactive noyywrap nounput nodefault warn
%option prefix="scan_" extra-type="struct scanner *"

%x COMMENT

SPLICE   \\[ \t]*\n
S        {SPLICE}*
LETTER   [A-Za-z_$\x80-\xff]|\\[uU]
PREFIX   u8|[uUL]
ESCAPE   \\{S}[^\n]

%%

[ \t\f\v\0]+|{SPLICE}                         ;
\n                                            scanner_end_line(yyextra);
"/"{S}"/"({SPLICE}|[^\n])*                    ;
"/"{S}"*"                                     {
                                                  yyextra->comment_offset = yyextra->offset;
                                                  yyextra->comment_line = yyextra->line;
                                                  BEGIN(COMMENT);
                                              }
<COMMENT>"*"{S}"/"                            BEGIN(INITIAL);
<COMMENT>[^*]+|"*"                            ;

{PREFIX}?R\"[^ ()\\\t\n\0"]{0,16}"("          {
                                                  int length = raw_string_length(yyextra, yytext, yyleng);
                                                  int rest = (length ? length : yyextra->source->length - yyextra->offset) - yyleng;
                                                  for (int i = 0; i < rest; i++)
                                                      input(yyscanner);
                                                  int offset = yyextra->offset, line = yyextra->line;
                                                  scanner_advance(yyextra, rest);
                                                  yyextra->offset = offset;
                                                  yyextra->line = line;
                                                  ADD(LEXEME_QUOTED);
                                              }

    /* As in the C compiler, a quote that is not closed takes the rest of its line. */
{PREFIX}?\"({SPLICE}|{ESCAPE}|[^"\\\n])*\"?   ADD(LEXEME_QUOTED);
{PREFIX}?'({SPLICE}|{ESCAPE}|[^'\\\n])*'?     ADD(LEXEME_QUOTED);

{LETTER}({S}({LETTER}|[0-9]))*                ADD(LEXEME_WORD);
"."?[0-9]({S}('?[A-Za-z0-9_]|"."|[eEpP][+-]))* ADD(LEXEME_NUMBER);

"<%"                                          ADD_AS("{");
"%>"                                          ADD_AS("}");
"<:"                                          ADD_AS("[");
":>"                                          ADD_AS("]");
"%:"                                          ADD_AS("#");
">->"|"::"|"->"|"++"|"--"|"&&"|"||"|"..."     |
"<<"=?|">>"=?|[-+*/%&|^<>=!]=                 |
.                                             ADD(LEXEME_SIGN);

%%

void scan(struct unit *unit, struct source *source)
{
    struct scanner scanner = {.unit = unit, .source = source};
    yyscan_t yyscanner;
    yylex_init_extra(&scanner, &yyscanner);
    yy_scan_bytes(source->text, source->length, yyscanner);
    scanner_start(&scanner);
    yylex(yyscanner);
    struct yyguts_t *yyg = yyscanner;
    scanner_finish(&scanner, YY_START == COMMENT);
    yylex_destroy(yyscanner);
}
