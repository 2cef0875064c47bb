// Keeps a list of temporary paths, in a form that a signal handler can walk at any moment.
#include "temporary.h"

#include "leftovers.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FREE = 0, RESERVED = -1, MOST_ATTEMPTS = 8 };

// Entries are reused but never freed or unlinked.
struct entry {
    struct entry *next;
    _Atomic pid_t owner; // a forked child must not remove what its parent made
    int lock;            // held while the path is in use
    char path[PATH_MAX];
};

static struct entry *_Atomic entries;

static void remove_all(void)
{
    for (struct entry *entry = entries; entry; entry = entry->next)
        if (entry->owner == getpid())
            remove_tree(AT_FDCWD, entry->path);
}

static void remove_all_and_die(int number)
{
    int saved = errno;
    remove_all();
    signal(number, SIG_DFL);
    raise(number);
    errno = saved;
}

static void replace_default_action(int number, void (*handler)(int))
{
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_DFL)
        sigaction(number, &(struct sigaction){.sa_handler = handler}, NULL);
}

static void arrange_removal(void)
{
    atexit(remove_all);
    at_quick_exit(remove_all); // for a signal that the runtime catches, to save a checkpoint or a report first
    replace_default_action(SIGINT, remove_all_and_die);
    replace_default_action(SIGTERM, remove_all_and_die);
    replace_default_action(SIGHUP, remove_all_and_die);
    replace_default_action(SIGPIPE, remove_all_and_die);
    replace_default_action(SIGXFSZ, SIG_IGN); // passing `ulimit -f` is then reported as a full disk is
}

static struct entry *reserve_entry(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, arrange_removal);
    for (struct entry *entry = entries; entry; entry = entry->next)
        if (atomic_compare_exchange_strong(&entry->owner, &(pid_t){FREE}, RESERVED))
            return entry;
    struct entry *entry = calloc(1, sizeof *entry);
    if (!entry)
        return NULL;
    entry->owner = RESERVED;
    while (!atomic_compare_exchange_weak(&entries, &entry->next, entry))
        continue;
    return entry;
}

static bool choose_path(char path[PATH_MAX], const char *prefix)
{
    char here[PATH_MAX] = "", ending[PARTIAL_ENDING_SIZE];
    if ((*prefix != '/' && !getcwd(here, sizeof here)) || !choose_partial_ending(ending))
        return false;
    errno = ENAMETOOLONG;
    return snprintf(path, PATH_MAX, "%s%s%s%s", here, *here ? "/" : "", prefix, ending) < PATH_MAX;
}

// Once for a run of paths in one folder, as it may hold thousands of files.
static void remove_leftovers_beside(const char *path)
{
    static _Thread_local char last[PATH_MAX];
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s", (int)(strrchr(path, '/') + 1 - path), path);
    if (strcmp(folder, last) != 0)
        remove_leftovers(strcpy(last, folder));
}

// Returns a descriptor of the new file or folder, or -1.
static int make(const char *path, bool is_file, mode_t mode)
{
    if (is_file)
        return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode & 0666);
    return mkdir(path, mode) == 0 ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
}

static bool make_locked(struct entry *entry, const char *prefix, bool is_file, mode_t mode)
{
    // Another run may take the path for a leftover in the moment before it is locked.
    for (int attempt = 0; attempt < MOST_ATTEMPTS && choose_path(entry->path, prefix); attempt++) {
        remove_leftovers_beside(entry->path);
        entry->owner = getpid(); // first, so that no signal finds the path made but not listed
        entry->lock = make(entry->path, is_file, mode);
        if (entry->lock >= 0 && claim_partial(entry->lock))
            return true;
        entry->owner = RESERVED;
        if (entry->lock >= 0)
            close(entry->lock);
        else if (errno != EEXIST && errno != ENOENT)
            break;
    }
    return false;
}

// Makes a file if there is a place for its descriptor, else a folder. A failure leaves its cause in errno too.
static const char *create(const char *prefix, int *descriptor, struct problem *problem)
{
    char usual[PATH_MAX];
    mode_t mode = prefix ? 0777 : 0700;
    if (!prefix) {
        const char *folder = getenv("TMPDIR");
        snprintf(usual, sizeof usual, "%s/cap" PARTIAL, folder && *folder ? folder : "/var/tmp");
        prefix = usual;
    }
    struct entry *entry = reserve_entry();
    bool is_made = entry && make_locked(entry, prefix, descriptor != NULL, mode);
    if (is_made && (!descriptor || (*descriptor = fcntl(entry->lock, F_DUPFD_CLOEXEC, 0)) >= 0))
        return entry->path;
    int cause = errno;
    if (is_made)
        temporary_remove(entry->path);
    else if (entry)
        entry->owner = FREE;
    problem_set(problem, "cannot create %s*: %s", prefix, strerror(cause));
    errno = cause;
    return NULL;
}

const char *temporary_folder(const char *prefix, struct problem *problem)
{
    return create(prefix, NULL, problem);
}

const char *temporary_file(const char *prefix, int *descriptor, struct problem *problem)
{
    return create(prefix, descriptor, problem);
}

void temporary_keep(const char *path)
{
    if (!path)
        return;
    struct entry *entry = (struct entry *)(path - offsetof(struct entry, path));
    close(entry->lock);
    entry->owner = FREE;
}

void temporary_remove(const char *path)
{
    if (path)
        remove_tree(AT_FDCWD, path);
    temporary_keep(path);
}
