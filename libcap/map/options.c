// Reads the --cap-* options. One table gives each its name, its variable, its line of help and its meaning.
#include "options.h"

#include "base/support.h"
#include "layout.h"
#include "nearest.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
    DEFAULT_TIMEOUT = 30,
    DEFAULT_CHECKPOINT_EVERY = 60,
    MAX_SECONDS = 1000000, // over eleven days, which still fits an int of milliseconds
    MAX_LOSSES = 1000000,
};

struct options options = {.timeout = DEFAULT_TIMEOUT, .checkpoint_every = DEFAULT_CHECKPOINT_EVERY};

enum option {
    CONFIG,
    THREADS,
    PROCESSES,
    HOSTS,
    LAUNCHER,
    TRANSPORT,
    TIMEOUT,
    CHECKPOINT,
    CHECKPOINT_EVERY,
    PRINT_CONFIG,
    STATS,
    TRACE,
    REPORT,
    SEED,
    LOSE,
    DEBUGGED,
    HELP,
    OPTIONS
};

static const struct {
    const char *name, *value, *variable, *help;
} table[OPTIONS] = {
    [CONFIG] = {"--cap-config", "FILE", "CAP_CONFIG", "place the threads as this map says"},
    [THREADS] = {"--cap-threads", "N", "CAP_THREADS", "the size of open arrays (default: the CPUs)"},
    [PROCESSES] = {"--cap-processes", "N", "CAP_PROCESSES", "deal the threads over N local processes"},
    [HOSTS] = {"--cap-hosts", "a,b:8|@FILE|slurm", "CAP_HOSTS", "deal the threads over these hosts, by their CPUs"},
    [LAUNCHER] = {"--cap-launcher", "auto|none", "CAP_LAUNCHER", "none: a run of its own under mpirun or srun"},
    [TRANSPORT] = {"--cap-transport", "auto|tcp|plain", "CAP_TRANSPORT",
                   "tcp: within a host too; plain: no encryption"},
    [TIMEOUT] = {"--cap-timeout", "SECONDS", "CAP_TIMEOUT", "give up on a silent host after this (default: 30)"},
    [CHECKPOINT] = {"--cap-checkpoint", "DIR", "CAP_CHECKPOINT", "save `retry` constructs there, and resume them"},
    [CHECKPOINT_EVERY] = {"--cap-checkpoint-every", "SECONDS", "CAP_CHECKPOINT_EVERY", "how often (default: 60)"},
    [PRINT_CONFIG] = {"--cap-print-config", NULL, "CAP_PRINT_CONFIG", "print the map in force, and exit"},
    [STATS] = {"--cap-stats", NULL, "CAP_STATS", "at exit, print each thread's busy time and tokens"},
    [TRACE] = {"--cap-trace", "FILE", "CAP_TRACE", "write a timeline that Perfetto opens"},
    [REPORT] = {"--cap-report", "FILE", "CAP_REPORT", "write an HTML page on where the time went"},
    [SEED] = {"--cap-seed", "N", "CAP_SEED", "run on one OS thread, in an order drawn from N"},
    [LOSE] = {"--cap-lose", "N", "CAP_LOSE", "with a seed: simulate N losses of a process"},
    [DEBUGGED] = {"--cap-debug", "PROCESS", "CAP_DEBUG", "run that process under gdb"},
    [HELP] = {"--cap-help", NULL, "CAP_HELP", "print this, and exit"},
};

// An option as it was given.
struct given {
    const char *source; // the option's name or its variable's; NULL if it was not given
    const char *text;
};

static _Noreturn void print_help(void)
{
    puts("Options of every CAP program:");
    for (int i = 0; i < OPTIONS; i++)
        printf("  %s %-*s %s\n", table[i].name, 29 - (int)strlen(table[i].name), table[i].value ? table[i].value : "",
               table[i].help);
    puts("Each has a variable too: CAP_THREADS=4, CAP_STATS=1, and so on. An option overrides its variable.\n"
         "What follows -- is left to the program.");
    exit(0);
}

static bool only_spaces(const char *text)
{
    return text[strspn(text, " \t\r\n")] == '\0';
}

static uint64_t read_whole_number(struct given given, uint64_t least, uint64_t most)
{
    char *end;
    errno = 0;
    unsigned long long value = strtoull(given.text, &end, 10);
    if (end == given.text || !only_spaces(end) || strchr(given.text, '-') || errno || value < least || value > most)
        die(STATUS_BAD_USAGE, "%s needs a whole number from %llu to %llu, not \"%s\"", given.source,
            (unsigned long long)least, (unsigned long long)most, given.text);
    return value;
}

static double read_seconds(struct given given)
{
    char *end;
    double value = strtod(given.text, &end);
    if (!only_spaces(end) || !(value > 0 && value <= MAX_SECONDS))
        die(STATUS_BAD_USAGE, "%s needs a number of seconds above 0 and up to %d, not \"%s\"", given.source,
            MAX_SECONDS, given.text);
    return value;
}

static bool read_switch(struct given given)
{
    static const char *const words[] = {"0", "1", "no", "yes", "off", "on", "false", "true"};
    if (!given.source)
        return false;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (strcasecmp(given.text, words[i]) == 0)
            return i % 2;
    die(STATUS_BAD_USAGE, "%s is 1 or 0, not \"%s\"", given.source, given.text);
}

static bool says(struct given given, const char *word)
{
    return given.source && strcasecmp(given.text, word) == 0;
}

static void check_choice(struct given given, const char *const *words, const char *choices)
{
    while (*words && !says(given, *words))
        words++;
    if (given.source && !*words)
        die(STATUS_BAD_USAGE, "%s is %s, not \"%s\"", given.source, choices, given.text);
}

// A copy, because main may change its arguments and its environment.
static const char *read_text(struct given given)
{
    return given.source ? format_text("%s", given.text) : NULL;
}

// Main may change its directory too.
static const char *read_absolute_path(struct given given)
{
    char *folder = given.source && *given.text != '/' ? getcwd(NULL, 0) : NULL;
    const char *path = folder ? format_text("%s/%s", folder, given.text) : read_text(given);
    free(folder);
    return path;
}

static enum option find_option(const char *argument)
{
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(argument, "="), argument);
    struct nearest nearest = {.wanted = name};
    for (int i = 0; i < OPTIONS; i++) {
        if (strcmp(name, table[i].name) == 0)
            return i;
        nearest_offer(&nearest, table[i].name);
    }
    die(STATUS_BAD_USAGE, "unknown option %s; did you mean %s? --cap-help lists them all", name, nearest.best);
}

static bool is_ours(const char *argument)
{
    return strncmp(argument, "--cap-", strlen("--cap-")) == 0;
}

// Returns how many arguments the option takes up.
static int take_option(struct given given[], const char *argument, const char *next)
{
    enum option option = find_option(argument);
    const char *equals = strchr(argument, '=');
    bool takes_next = table[option].value && !equals;
    const char *text = equals ? equals + 1 : takes_next ? next : "1";
    if (!text || !*text || (takes_next && strncmp(text, "--", 2) == 0))
        die(STATUS_BAD_USAGE, "%s needs a value: %s %s", table[option].name, table[option].name,
            table[option].value ? table[option].value : "alone means yes");
    given[option] = (struct given){table[option].name, text};
    return 1 + takes_next;
}

static void take_arguments(struct given given[], int *argc, char **argv)
{
    if (*argc < 1)
        return;
    int kept = 1;
    bool searching = true;
    for (int i = 1; i < *argc;) {
        searching = searching && strcmp(argv[i], "--") != 0;
        if (searching && is_ours(argv[i]))
            i += take_option(given, argv[i], i + 1 < *argc ? argv[i + 1] : NULL);
        else
            argv[kept++] = argv[i++];
    }
    if (kept < *argc)
        argv[kept] = NULL;
    *argc = kept;
}

static bool places_threads(int option)
{
    return option == CONFIG || option == PROCESSES || option == HOSTS;
}

// The option that says where the threads go, or NULL.
static const char *find_placing(const struct given given[])
{
    const char *found = NULL;
    for (int i = 0; i < OPTIONS; i++) {
        if (!places_threads(i) || !given[i].source)
            continue;
        if (found)
            die(STATUS_BAD_USAGE, "%s and %s both say where the threads go: give only one", found, given[i].source);
        found = given[i].source;
    }
    return found;
}

static void add_variables(struct given given[])
{
    // The ways to place threads exclude each other, so any of those options overrides all their variables.
    bool placed = find_placing(given);
    for (int i = 0; i < OPTIONS; i++) {
        const char *text = getenv(table[i].variable);
        if (text && *text && !given[i].source && !(placed && places_threads(i)))
            given[i] = (struct given){table[i].variable, text};
    }
}

// A variable may be set for a whole session, so only the option itself insists on its partner.
static void require(const struct given given[], enum option option, enum option partner)
{
    if (given[option].source == table[option].name && !given[partner].source)
        die(STATUS_BAD_USAGE, "%s goes with %s %s", table[option].name, table[partner].name, table[partner].value);
}

void options_read(int *argc, char **argv)
{
    struct given given[OPTIONS] = {0};
    take_arguments(given, argc, argv);
    add_variables(given);
    if (read_switch(given[HELP]))
        print_help();
    find_placing(given);
    require(given, LOSE, SEED);
    require(given, CHECKPOINT_EVERY, CHECKPOINT);

    if (given[THREADS].source)
        options.threads = (int)read_whole_number(given[THREADS], 1, MAX_THREADS);
    if (given[PROCESSES].source)
        options.processes = (int)read_whole_number(given[PROCESSES], 1, MAX_PROCESSES);
    check_choice(given[TRANSPORT], (const char *[]){"auto", "tcp", "plain", NULL}, "auto, tcp or plain");
    options.tcp_only = says(given[TRANSPORT], "tcp");
    options.plain = says(given[TRANSPORT], "plain");
    check_choice(given[LAUNCHER], (const char *[]){"auto", "none", NULL}, "auto or none");
    options.no_launcher = says(given[LAUNCHER], "none");
    if (given[CHECKPOINT_EVERY].source)
        options.checkpoint_every = read_seconds(given[CHECKPOINT_EVERY]);
    if (given[TIMEOUT].source)
        options.timeout = read_seconds(given[TIMEOUT]);
    options.seeded = given[SEED].source;
    if (options.seeded)
        options.seed = read_whole_number(given[SEED], 0, UINT64_MAX);
    if (options.seeded && given[LOSE].source)
        options.lose = (int)read_whole_number(given[LOSE], 0, MAX_LOSSES);
    options.print_config = read_switch(given[PRINT_CONFIG]);
    options.stats = read_switch(given[STATS]);
    options.config = read_text(given[CONFIG]);
    options.hosts = read_text(given[HOSTS]);
    options.debug = read_text(given[DEBUGGED]);
    if (options.debug) // a process may stand at a breakpoint for as long as one likes
        options.timeout = MAX_SECONDS;
    options.checkpoint = read_absolute_path(given[CHECKPOINT]);
    options.trace = read_text(given[TRACE]);
    options.report = read_text(given[REPORT]);
}
