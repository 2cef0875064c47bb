#include "leftovers.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

enum {
    HOST_DIGITS = 8,
    // Network file systems may hide one host's locks from another, so another host's files get longer than a job lasts.
    GRACE_SECONDS = 14 * 24 * 3600,
};

static uint32_t host_number(void)
{
    struct utsname host = {0};
    uname(&host);
    uint32_t hash = 0;
    for (const char *letter = host.nodename; *letter; letter++)
        hash = hash * 65599 + (unsigned char)*letter;
    return hash;
}

bool choose_partial_ending(char ending[PARTIAL_ENDING_SIZE])
{
    uint32_t random;
    return getrandom(&random, sizeof random, 0) > 0 &&
           snprintf(ending, PARTIAL_ENDING_SIZE, "%08x%08x", host_number(), random) > 0;
}

// Returns the digits of the first partial name in `path` that `next` follows, or NULL.
static const char *find_ending(const char *path, char next)
{
    while ((path = strstr(path, PARTIAL))) {
        path += strlen(PARTIAL);
        if (strspn(path, "0123456789abcdef") == PARTIAL_ENDING_SIZE - 1 && path[PARTIAL_ENDING_SIZE - 1] == next)
            return path;
    }
    return NULL;
}

bool lies_in_partial_folder(const char *path)
{
    return find_ending(path, '/');
}

bool claim_partial(int descriptor)
{
    struct stat status;
    // Where there are no locks, no other run gets one either, and so none removes the file.
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return false;
    return fstat(descriptor, &status) != 0 || status.st_nlink > 0;
}

void remove_tree(int parent, const char *name)
{
    if (unlinkat(parent, name, 0) == 0)
        return;
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return;
    _Alignas(struct dirent64) char listing[2048];
    for (ssize_t size; (size = getdents64(folder, listing, sizeof listing)) > 0;)
        for (ssize_t at = 0; at < size; at += ((struct dirent64 *)(listing + at))->d_reclen) {
            const char *child = listing + at + offsetof(struct dirent64, d_name);
            if (strcmp(child, ".") != 0 && strcmp(child, "..") != 0)
                remove_tree(folder, child);
        }
    close(folder);
    unlinkat(parent, name, AT_REMOVEDIR);
}

static void remove_if_abandoned(int parent, const char *name, bool is_from_here)
{
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || status.st_uid != geteuid() ||
        !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) ||
        !(is_from_here || time(NULL) - status.st_mtime > GRACE_SECONDS))
        return;
    // NFS locks a file only if it is open for writing.
    int descriptor = openat(parent, name, (S_ISDIR(status.st_mode) ? O_RDONLY : O_WRONLY) | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0)
        return;
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0)
        remove_tree(parent, name);
    close(descriptor);
}

void remove_leftovers(const char *folder)
{
    char here[PARTIAL_ENDING_SIZE];
    DIR *listing = choose_partial_ending(here) ? opendir(folder) : NULL;
    if (!listing)
        return;
    for (struct dirent *entry; (entry = readdir(listing));) {
        const char *ending = find_ending(entry->d_name, 0);
        if (ending)
            remove_if_abandoned(dirfd(listing), entry->d_name, strncmp(ending, here, HOST_DIGITS) == 0);
    }
    closedir(listing);
}
