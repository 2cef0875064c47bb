// Reads lists of hosts as the usual launchers and batch systems write them. Commas, spaces and lines part the hosts.
//
//     node7:8            mpirun, MPICH       node7 slots=8 max_slots=16    Open MPI
//     node7 8            LSF                 node7 8 all.q@node7 UNDEFINED Grid Engine
//     node7 (8 times)    PBS                 node[07-12,15]                Slurm
//     8/node7            GNU parallel        # comment
#include "host_list.h"

#include "base/support.h"
#include "cpus.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_HOST_LENGTH = 512,  // twice what the DNS allows, which leaves room for a login name
    MAX_RANGES = 8,         // in one name, as in rack[1-4]-node[1-8]; they are expanded by recursion
    MAX_MENTIONS = 1 << 20, // PBS names a host once for each CPU; a product of ranges must not take for ever
};

struct reader {
    struct map *map;
    size_t place; // of the word at hand
    int cpus;     // that it gives each of its hosts, or 0
    int mentions, latest;
};

static int find_or_add(struct reader *reader, const char *host, bool *is_new)
{
    struct map *map = reader->map;
    if (reader->latest && strcasecmp(map->processes[reader->latest].host, host) == 0)
        return reader->latest;
    for (int i = USER_PROCESS + 1; i < map->process_count; i++)
        if (strcasecmp(map->processes[i].host, host) == 0)
            return i;
    map->processes = reallocate(map->processes, (size_t)map->process_count + 1, sizeof *map->processes);
    map->processes[map->process_count] =
        (struct process){.name = name_of_process(map->process_count), .host = format_text("%s", host)};
    *is_new = true;
    return map->process_count++;
}

// A host that is named once, with no number, is asked for its CPUs. Otherwise each bare mention counts as one.
static void add_host(struct reader *reader, const char *host)
{
    struct map *map = reader->map;
    bool is_new = false;
    reader->latest = find_or_add(reader, host, &is_new);
    int *cpus = &map->processes[reader->latest].cpu_count;
    *cpus = is_new ? reader->cpus : MAX(*cpus, 1) + MAX(reader->cpus, 1);
    if (!is_host_name(host) || strchr(host, '/'))
        map_fail(map, reader->place, "\"%s\" is not a host's name or address%s", host,
                 strchr(host, '/') ? ": a file of hosts is given as @FILE" : "");
    if (*cpus > MAX_CPUS)
        map_fail(map, reader->place, "a host may have at most %d CPUs", MAX_CPUS);
    if (map->process_count > MAX_PROCESSES || ++reader->mentions > MAX_MENTIONS)
        map_fail(map, reader->place, "there may be at most %d hosts", MAX_PROCESSES - 1);
}

// Brackets with a colon in them hold an IPv6 address.
static void expand(struct reader *reader, const char *pattern, int depth)
{
    const char *open = strchr(pattern, '['), *close = open ? strchr(open, ']') : NULL;
    if (depth > MAX_RANGES || strcspn(pattern, "[") > MAX_HOST_LENGTH)
        map_fail(reader->map, reader->place, "this is too long for a host's name");
    if (!open || (close && memchr(open, ':', (size_t)(close - open)))) {
        add_host(reader, pattern);
        return;
    }
    for (char *next = (char *)open; next != close && !reader->map->error;) {
        const char *digits = next + 1;
        long first = strtol(digits, &next, 10), last = first;
        int width = (int)(next - digits);
        if (*next == '-' && isdigit((unsigned char)next[1]))
            last = strtol(next + 1, &next, 10);
        if (!close || !isdigit((unsigned char)*digits) || last < first || last > INT32_MAX ||
            (*next != ',' && next != close))
            map_fail(reader->map, reader->place, "a range of hosts is written as in node[1-4,7]");
        for (long number = first; number <= last && !reader->map->error; number++) {
            char *host = format_text("%.*s%0*ld%s", (int)(open - pattern), pattern, width, number, close + 1);
            expand(reader, host, depth + 1);
            free(host);
        }
    }
}

static size_t skip_spaces(const char *text, size_t position)
{
    while (text[position] != '\n' && map_space_length(text + position))
        position += map_space_length(text + position);
    return position;
}

static size_t end_of_word(const char *text, size_t position)
{
    for (bool in_brackets = false; text[position] && !map_space_length(text + position); position++) {
        in_brackets = text[position] == '[' || (in_brackets && text[position] != ']');
        if (!in_brackets && strchr(",#=", text[position]))
            break;
    }
    return position;
}

static bool is_number(const char *text, size_t start, size_t end)
{
    return end > start && start + strspn(text + start, "0123456789") >= end;
}

static void take_cpus(struct reader *reader, size_t start, size_t end)
{
    long cpus = is_number(reader->map->text, start, end) ? strtol(reader->map->text + start, NULL, 10) : 0;
    if (cpus < 1 || cpus > MAX_CPUS)
        map_fail(reader->map, start, "expected the host's number of CPUs, from 1 to %d", MAX_CPUS);
    else
        reader->cpus = (int)cpus;
}

static bool is_word(const char *text, size_t start, size_t end, const char *word)
{
    return end - start == strlen(word) && strncasecmp(text + start, word, end - start) == 0;
}

// Reads what follows a host on its line, and returns where that ends.
static size_t read_settings(struct reader *reader, size_t position)
{
    const char *text = reader->map->text;
    for (;;) {
        size_t start = skip_spaces(text, position), end = end_of_word(text, start), equals = skip_spaces(text, end);
        if (is_number(text, start, end)) {
            take_cpus(reader, start, end);
            return text[equals] == ',' ? equals : end + strcspn(text + end, "\n");
        }
        if (start == end || text[equals] != '=')
            return position;
        size_t value = skip_spaces(text, equals + 1);
        position = end_of_word(text, value);
        bool is_most = is_word(text, start, end, "max_slots") || is_word(text, start, end, "max-slots");
        if (!is_most && !is_word(text, start, end, "slots") && !is_word(text, start, end, "cpu") &&
            !is_word(text, start, end, "count"))
            map_fail(reader->map, start, "expected slots=N; logins and ports go in ~/.ssh/config");
        else if (!is_most || !reader->cpus)
            take_cpus(reader, value, position);
    }
}

static size_t read_host(struct reader *reader, size_t start)
{
    const char *text = reader->map->text;
    size_t word_end = end_of_word(text, start), end = word_end, digits = strspn(text + start, "0123456789");
    reader->place = start;
    reader->cpus = 0;
    if (digits && text[start + digits] == '/') {
        take_cpus(reader, start, start + digits);
        start += digits + 1;
    }
    // A bare IPv6 address has several colons.
    const char *colon = memrchr(text + start, ':', end - start);
    if (colon && colon > text + start && (colon[-1] == ']' || colon == strchr(text + start, ':'))) {
        end = (size_t)(colon - text);
        take_cpus(reader, end + 1, word_end);
    }
    size_t after = read_settings(reader, word_end);
    if (end == start || is_number(text, start, end))
        map_fail(reader->map, start, "expected a host's name or address");
    char *pattern = format_text("%.*s", (int)(end - start), text + start);
    expand(reader, pattern, 0);
    free(pattern);
    return after;
}

static void parse_text(struct map *map)
{
    struct reader reader = {.map = map};
    map->processes = allocate_zeroed(1, sizeof *map->processes);
    map->processes[map->process_count++].name = name_of_process(USER_PROCESS);
    for (size_t position = 0; !map->error && map->text[position];) {
        const char *text = map->text + position;
        if (*text == '#')
            position += strcspn(text, "\n");
        else if (*text == ',' || map_space_length(text))
            position += MAX(map_space_length(text), 1);
        else
            position = read_host(&reader, position);
    }
    if (map->process_count == 1)
        map_fail(map, 0, "this names no host");
}

void host_list_parse(struct map *map, const char *bytes, size_t size)
{
    map_decode(map, bytes, size);
    parse_text(map);
}

// Slurm writes the CPUs of four nodes as "32(x3),16".
static void load_allocation(struct map *map)
{
    const char *nodes = getenv("SLURM_JOB_NODELIST");
    char *cpus = getenv("SLURM_JOB_CPUS_PER_NODE");
    if (!nodes || !*nodes)
        die(STATUS_BAD_USAGE, "--cap-hosts slurm needs an allocation: run the program under sbatch or salloc");
    map->file = "SLURM_JOB_NODELIST";
    host_list_parse(map, nodes, strlen(nodes));
    for (int process = USER_PROCESS + 1; cpus && isdigit((unsigned char)*cpus);) {
        long count = strtol(cpus, &cpus, 10), repeats = strncmp(cpus, "(x", 2) == 0 ? strtol(cpus + 2, &cpus, 10) : 1;
        for (; repeats > 0 && process < map->process_count; repeats--)
            map->processes[process++].cpu_count = (int)MIN(count, MAX_CPUS);
        cpus += strspn(cpus, "),");
    }
}

void host_list_load(struct map *map, const char *option)
{
    if (strcmp(option, "slurm") == 0) {
        load_allocation(map);
    } else if (*option == '@') {
        map->file = option + 1;
        map_read(map, "list of hosts");
        parse_text(map);
    } else {
        map->file = "--cap-hosts";
        host_list_parse(map, option, strlen(option));
    }
}
