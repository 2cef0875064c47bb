// The grammar of a map, by recursive descent. After an error the scanner gives only END, which ends every loop.
//
//     map     := "configuration" "{" { "processes" ":" { process } | "threads" ":" { rule } } "}"
//     process := name "(" string [ "," string ] [ "," "cpus" "=" string ] [ "," "optional" ] ")"
//     rule    := string [ "blocks" ] "(" name { "," name } ")"
//
// Semicolons may stand between any two of these.
#include "map.h"

#include "base/support.h"
#include "cpus.h"
#include "nearest.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { END = 0, WORD = 256, STRING, STRAY };
enum { MAX_NAME_LENGTH = 63, MAX_STRING_LENGTH = 4095 };

struct lexeme {
    int kind;          // one of the above, or a punctuation mark
    size_t place;      // with its opening quote
    size_t start, end; // without its quotes
};

struct parser {
    struct map *map;
    size_t position;
    struct lexeme next;
    size_t previous_end;
    bool has_user;
};

// Scanning

static size_t skip_space_and_comments(struct map *map, size_t position)
{
    for (;;) {
        const char *text = map->text + position;
        if (map_space_length(text)) {
            position += map_space_length(text);
        } else if (*text == '#' || strncmp(text, "//", 2) == 0) {
            position = (size_t)(strchrnul(text, '\n') - map->text);
        } else if (strncmp(text, "/*", 2) == 0) {
            size_t end = position + 2;
            while (map->text[end] && strncmp(map->text + end, "*/", 2) != 0)
                end++;
            if (!map->text[end]) {
                map_fail(map, position, "this comment is never closed with */");
                return end;
            }
            position = end + 2;
        } else {
            return position;
        }
    }
}

// Word processors curl quotes, in UTF-8 or in Windows-1252.
static size_t double_quote_length(const char *text)
{
    if (*text == '"' || *text == '\x93' || *text == '\x94')
        return 1;
    return strncmp(text, "\u201c", 3) == 0 || strncmp(text, "\u201d", 3) == 0 ? 3 : 0;
}

static size_t closing_quote_length(const char *opening, const char *text)
{
    if (*opening == '"' || *opening == '\'')
        return *text == *opening;
    return *opening == '\xe2' && *text != '\xe2' && *text != '"' ? 0 : double_quote_length(text);
}

static bool is_escape(const char *text)
{
    return text[0] == '\\' && (text[1] == '\\' || text[1] == '"' || text[1] == '\'');
}

static void scan_string(struct parser *parser, size_t quote_length)
{
    const char *text = parser->map->text, *opening = text + parser->position;
    size_t start = parser->position + quote_length, end = start;
    while (text[end] && text[end] != '\n' && !closing_quote_length(opening, text + end))
        end += 1 + is_escape(text + end);
    if (!closing_quote_length(opening, text + end))
        map_fail(parser->map, parser->position, "this quote is not closed on its line");
    else if (end - start > MAX_STRING_LENGTH)
        map_fail(parser->map, parser->position, "a quoted text may have at most %d bytes", MAX_STRING_LENGTH);
    parser->next = (struct lexeme){STRING, parser->position, start, end};
    parser->position = end + closing_quote_length(opening, text + end);
}

static bool is_word_character(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '-';
}

static struct lexeme advance(struct parser *parser)
{
    struct lexeme taken = parser->next;
    parser->previous_end = parser->position;
    size_t start = parser->position = skip_space_and_comments(parser->map, parser->position);
    const char *text = parser->map->text + start;
    if (*text == '\'' || double_quote_length(text)) {
        scan_string(parser, MAX(double_quote_length(text), 1));
    } else {
        size_t length = 0;
        while (is_word_character(text[length]))
            length++;
        int kind = length ? WORD : !*text ? END : strchr("{}():;,=", *text) ? *text : STRAY;
        parser->position += length ? length : kind != END;
        parser->next = (struct lexeme){kind, start, start, parser->position};
        if (length > MAX_NAME_LENGTH)
            map_fail(parser->map, start, "a name may have at most %d characters", MAX_NAME_LENGTH);
    }
    return taken;
}

static int peek(const struct parser *parser)
{
    return parser->map->error ? END : parser->next.kind;
}

static bool accept(struct parser *parser, int kind)
{
    if (peek(parser) != kind)
        return false;
    advance(parser);
    return true;
}

static void fail_expecting(struct parser *parser, const char *wanted)
{
    struct lexeme found = parser->next;
    const char *text = parser->map->text + found.place;
    if (found.kind == END)
        map_fail(parser->map, parser->previous_end, "expected %s, but the file ends", wanted);
    else if (found.kind == STRAY && (*text < ' ' || *text > '~'))
        map_fail(parser->map, found.place, "expected %s, not the byte 0x%02x", wanted, (unsigned char)*text);
    else
        map_fail(parser->map, found.place, "expected %s, not %s%.*s%s", wanted, found.kind == STRING ? "" : "'",
                 (int)MIN(parser->position - found.place, MAX_NAME_LENGTH), text, found.kind == STRING ? "" : "'");
}

static struct lexeme expect(struct parser *parser, int kind, const char *wanted)
{
    if (peek(parser) == kind)
        return advance(parser);
    fail_expecting(parser, wanted);
    return (struct lexeme){0};
}

static bool at_keyword(const struct parser *parser, const char *keyword)
{
    return peek(parser) == WORD && parser->next.end - parser->next.start == strlen(keyword) &&
           strncasecmp(parser->map->text + parser->next.start, keyword, strlen(keyword)) == 0;
}

static int peek_second(const struct parser *parser)
{
    struct parser ahead = *parser;
    advance(&ahead);
    return peek(&ahead);
}

// The lexeme's text, without escapes or spaces at its ends.
static char *copy_text(const struct parser *parser, struct lexeme lexeme)
{
    const char *text = parser->map->text;
    char *copy = allocate_zeroed(lexeme.end - lexeme.start + 1, 1);
    size_t length = 0;
    for (size_t i = lexeme.start; i < lexeme.end; i++) {
        i += is_escape(text + i);
        if (length > 0 || (text[i] != ' ' && text[i] != '\t'))
            copy[length++] = text[i];
    }
    while (length > 0 && (copy[length - 1] == ' ' || copy[length - 1] == '\t'))
        copy[--length] = '\0';
    return copy;
}

// Processes

static int find_process(const struct map *map, const char *name)
{
    for (int i = 0; i < map->process_count; i++)
        if (strcmp(map->processes[i].name, name) == 0)
            return i;
    return -1;
}

bool is_host_name(const char *host)
{
    bool plain = *host && *host != '-'; // ssh would take that for an option
    for (; *host; host++)
        plain = plain && (is_word_character(*host) || strchr(".:@%[]/+", *host));
    return plain;
}

static char *parse_host(struct parser *parser)
{
    struct lexeme quoted = expect(parser, STRING, "a host in quotes, such as \"user\" or \"localhost\"");
    char *host = copy_text(parser, quoted);
    if (!is_host_name(host))
        map_fail(parser->map, quoted.place, "\"%s\" is not a host's name or address", host);
    if (strcasecmp(host, "user") != 0)
        return host;
    if (parser->has_user)
        map_fail(parser->map, quoted.place, "only one process is the \"user\" process, and that is %s; %s",
                 parser->map->processes[USER_PROCESS].name, "\"localhost\" starts another on this host");
    free(host);
    return NULL;
}

static char *parse_cpus(struct parser *parser)
{
    advance(parser);
    expect(parser, '=', "'=' after cpus");
    struct lexeme list = peek(parser) == WORD ? advance(parser) : expect(parser, STRING, "CPUs, such as \"0-3,8\"");
    char *cpus = copy_text(parser, list);
    struct cpu_mask mask;
    if (!cpus_parse(cpus, &mask))
        map_fail(parser->map, list.place, "\"%s\" is not a list of CPUs from 0 to %d, such as \"0-3,8\"", cpus,
                 MAX_CPUS - 1);
    return cpus;
}

static void parse_setting(struct parser *parser, struct process *process)
{
    if (at_keyword(parser, "cpus") && !process->cpus) {
        process->cpus = parse_cpus(parser);
    } else if (at_keyword(parser, "optional")) {
        size_t place = advance(parser).place;
        process->optional = true;
        if (!process->host)
            map_fail(parser->map, place, "the user process runs main, so it cannot be optional");
    } else if (peek(parser) == STRING && !process->executable) {
        struct lexeme path = advance(parser);
        process->executable = copy_text(parser, path);
        if (!process->host)
            map_fail(parser->map, path.place, "the user process is already running, so it takes no executable");
        if (!*process->executable)
            map_fail(parser->map, path.place, "the executable's path is empty; leave it out to mean this one");
    } else {
        fail_expecting(parser, "one executable in quotes, one cpus = \"...\", or optional");
    }
}

static void parse_process(struct parser *parser)
{
    struct map *map = parser->map;
    struct lexeme name = expect(parser, WORD, "a process, such as B (\"localhost\"), or 'threads:'");
    struct process process = {.name = copy_text(parser, name)};
    if (find_process(map, process.name) >= 0)
        map_fail(map, name.place, "process %s is declared twice", process.name);
    if (map->process_count == MAX_PROCESSES)
        map_fail(map, name.place, "a map may have at most %d processes", MAX_PROCESSES);
    expect(parser, '(', "'(' and the process's host");
    process.host = parse_host(parser);
    while (accept(parser, ','))
        parse_setting(parser, &process);
    expect(parser, ')', "',' or ')'");

    map->processes = reallocate(map->processes, (size_t)map->process_count + 1, sizeof process);
    int position = process.host ? map->process_count : USER_PROCESS;
    memmove(map->processes + position + 1, map->processes + position,
            (size_t)(map->process_count++ - position) * sizeof process);
    map->processes[position] = process;
    parser->has_user |= !process.host;
}

// Rules

static int parse_process_name(struct parser *parser)
{
    struct map *map = parser->map;
    struct lexeme word = peek(parser) == STRING ? advance(parser) : expect(parser, WORD, "a process's name");
    char *name = copy_text(parser, word);
    int process = find_process(map, name);
    if (process < 0) {
        struct nearest nearest = {.wanted = name};
        for (int i = 0; i < map->process_count; i++)
            nearest_offer(&nearest, map->processes[i].name);
        map_fail(map, word.place, "unknown process '%s'; did you mean '%s'?", name, nearest.best);
    }
    free(name);
    return process;
}

// Makes room for one more element, by doubling at each power of two.
static void *grow(void *array, int count, size_t size)
{
    return count & (count - 1) ? array : reallocate(array, 2 * (size_t)count, size);
}

static void parse_rule(struct parser *parser, bool keep)
{
    struct map *map = parser->map;
    struct rule rule = {0};
    struct lexeme name = expect(parser, STRING, "a thread's name in quotes, such as \"Worker[0]\"");
    if (keep)
        rule.threads = map_resolve(map, name.start, name.end);
    rule.blocks = at_keyword(parser, "blocks");
    if (rule.blocks)
        advance(parser);
    expect(parser, '(', rule.blocks ? "'(' and the processes" : "'(' and the thread's process, or blocks");
    do {
        if (keep) {
            rule.processes = grow(rule.processes, rule.process_count, sizeof *rule.processes);
            rule.processes[rule.process_count++] = parse_process_name(parser);
        } else if (!accept(parser, STRING)) {
            expect(parser, WORD, "a process's name");
        }
    } while (accept(parser, ','));
    expect(parser, ')', "',' or ')'");
    if (keep) {
        map->rules = grow(map->rules, map->rule_count, sizeof rule);
        map->rules[map->rule_count++] = rule;
    }
}

// The whole

enum section { NO_SECTION, PROCESSES, THREADS };

static bool at_heading(const struct parser *parser)
{
    return peek(parser) == WORD &&
           (peek_second(parser) == ':' ||
            ((at_keyword(parser, "processes") || at_keyword(parser, "threads")) && peek_second(parser) != '('));
}

static enum section parse_heading(struct parser *parser)
{
    enum section section = at_keyword(parser, "processes") ? PROCESSES : THREADS;
    if (section == THREADS && !at_keyword(parser, "threads")) {
        char *word = copy_text(parser, parser->next);
        struct nearest nearest = {.wanted = word};
        nearest_offer(&nearest, "processes");
        nearest_offer(&nearest, "threads");
        map_fail(parser->map, parser->next.place, "unknown section '%s'; did you mean '%s'?", word, nearest.best);
        free(word);
    }
    advance(parser);
    accept(parser, ':');
    return section;
}

static void skip_process(struct parser *parser)
{
    while (peek(parser) != END && advance(parser).kind != ')')
        continue;
}

// The sections may come in any order, so the first pass keeps the processes and the second the rules.
static void parse_pass(struct map *map, enum section kept)
{
    struct parser parser = {.map = map};
    advance(&parser);
    if (!at_keyword(&parser, "configuration"))
        fail_expecting(&parser, "'configuration {'");
    size_t place = advance(&parser).place;
    expect(&parser, '{', "'{'");
    for (enum section section = NO_SECTION; peek(&parser) != '}' && peek(&parser) != END;) {
        if (accept(&parser, ';'))
            continue;
        if (at_heading(&parser))
            section = parse_heading(&parser);
        else if (section == THREADS)
            parse_rule(&parser, kept == THREADS);
        else if (section == NO_SECTION)
            fail_expecting(&parser, "'processes:' or 'threads:'");
        else if (kept == PROCESSES)
            parse_process(&parser);
        else
            skip_process(&parser);
    }
    expect(&parser, '}', "the '}' that closes the configuration");
    while (accept(&parser, ';'))
        continue;
    expect(&parser, END, "nothing after the closing '}'");
    if (kept == PROCESSES && !parser.has_user)
        map_fail(map, place, "no process is the one that was started; add A (\"user\"); under 'processes:'");
}

static bool parse_text(struct map *map)
{
    if (map->error)
        return false;
    parse_pass(map, PROCESSES);
    parse_pass(map, THREADS);
    return !map->error;
}

bool map_load(struct map *map)
{
    map_read(map, "map");
    return parse_text(map);
}

bool map_parse(struct map *map, const void *bytes, size_t size)
{
    map_decode(map, bytes, size);
    return parse_text(map);
}

void map_free(struct map *map)
{
    for (int i = 0; i < map->process_count; i++) {
        free((char *)map->processes[i].name);
        free((char *)map->processes[i].host);
        free((char *)map->processes[i].executable);
        free((char *)map->processes[i].cpus);
    }
    for (int i = 0; i < map->rule_count; i++) {
        free(map->rules[i].threads.path);
        free(map->rules[i].processes);
    }
    free(map->processes);
    free(map->rules);
    free(map->text);
    free(map->error);
}
