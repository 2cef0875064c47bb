// The order of an import. The stripes get names that no other store uses; once they are safely on disk, one rename of
// the manifest switches from the old store to the new; only then are the old stripes removed.
#include "import.h"

#include "output.h"
#include "tiler.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <unistd.h>

struct import {
    const char *store;
    struct manifest manifest;
    struct stripe stripes[MOST_DISKS];
    struct output *outputs[MOST_DISKS];
    int descriptors[MOST_DISKS];
};

// The manifest keeps a folder on one line, and its reader trims that line.
static bool fits_on_a_line(const char *folder)
{
    return !strpbrk(folder, "\r\n") && !strchr(" \t\f\v", folder[strlen(folder) - 1]);
}

static bool name_folder(const char *given, int disk, char **folder, struct problem *problem)
{
    char own[32];
    snprintf(own, sizeof own, "disk%d", disk);
    if (given && !make_folders(given, problem))
        return false;
    *folder = given ? realpath(given, NULL) : strdup(own);
    if (!*folder)
        return problem_set(problem, "%s: %s", given ? given : own, strerror(errno));
    return fits_on_a_line(*folder) ||
           problem_set(problem, "\"%s\": a disk's folder cannot hold a line break or end with a space", *folder);
}

static bool create_stripe(struct import *import, int disk, const char *given, struct problem *problem)
{
    char folder[PATH_MAX], path[PATH_MAX];
    struct stripe *stripe = &import->stripes[disk];
    if (!name_folder(given, disk, &import->manifest.folders[disk], problem) ||
        !manifest_folder(import->store, &import->manifest, disk, folder, problem) || !make_folders(folder, problem) ||
        !stripe_path(&import->manifest.layout, disk, folder, path, problem) ||
        !stripe_init(stripe, &import->manifest.layout, disk, path, problem))
        return false;
    if (!(import->outputs[disk] = output_open(stripe->path, problem)))
        return false;
    import->descriptors[disk] = fileno(output_stream(import->outputs[disk]));
    return true;
}

static bool write_stripes(struct import *import, struct source *source, const struct destination *destination,
                          struct problem *problem)
{
    struct layout *layout = &import->manifest.layout;
    *layout = (struct layout){
        .times = source->times, .type = source->type, .disks = destination->disks, .labels = destination->labels};
    memcpy(layout->size, source->size, sizeof layout->size);
    layout_choose_shifts(layout);
    const struct affine *world = &source->meaning.to_world;
    layout_choose_levels(layout,
                         (double[]){affine_spacing(world, 0), affine_spacing(world, 1), affine_spacing(world, 2)});
    import->manifest.version = NEWEST_STORE_VERSION;
    import->manifest.meaning = source->meaning;
    if (getrandom(&layout->id, sizeof layout->id, 0) != sizeof layout->id)
        return problem_set(problem, "no random number for the store's id: %s", strerror(errno));

    for (int disk = 0; disk < layout->disks; disk++)
        if (!create_stripe(import, disk, destination->folders[disk], problem))
            return false;
    char folder[PATH_MAX];
    struct tiling tiling = {source, import->stripes, import->descriptors, folder, !destination->scratch};
    return manifest_folder(import->store, &import->manifest, 0, folder, problem) &&
           tile_source(&tiling, &import->manifest.meaning, problem);
}

static void remove_stripes(const char *store, const struct manifest *manifest)
{
    char folder[PATH_MAX], path[PATH_MAX];
    struct problem ignored;
    for (int disk = 0; disk < manifest->layout.disks; disk++)
        if (manifest_folder(store, manifest, disk, folder, &ignored) &&
            stripe_path(&manifest->layout, disk, folder, path, &ignored) && unlink(path) == 0 &&
            manifest->folders[disk][0] != '/')
            rmdir(folder); // only if it is empty now
}

static bool publish(struct import *import, struct problem *problem)
{
    for (int disk = 0; disk < import->manifest.layout.disks; disk++) {
        struct output *output = import->outputs[disk];
        import->outputs[disk] = NULL;
        if (!output_commit(output, problem))
            return false;
    }
    return manifest_write(import->store, &import->manifest, problem);
}

// A kill between the renames leaves whole stripes that no manifest names. Only the store's own folders are searched:
// another may hold the stripes of several stores.
static void remove_strays(const struct import *import)
{
    char folder[PATH_MAX], own[32];
    struct problem ignored;
    snprintf(own, sizeof own, "%016" PRIx64 "-", import->manifest.layout.id);
    for (int disk = 0; disk < import->manifest.layout.disks; disk++) {
        bool is_inside = import->manifest.folders[disk][0] != '/';
        DIR *listing = is_inside && manifest_folder(import->store, &import->manifest, disk, folder, &ignored)
                           ? opendir(folder)
                           : NULL;
        for (struct dirent *entry; listing && (entry = readdir(listing));)
            if (fnmatch("*[0-9a-f]-[0-9]*.extents", entry->d_name, 0) == 0 &&
                strncmp(entry->d_name, own, strlen(own)) != 0)
                unlinkat(dirfd(listing), entry->d_name, 0);
        if (listing)
            closedir(listing);
    }
}

// Signals wait meanwhile, so that Ctrl-C leaves one store or the other and no stray stripe.
static bool replace(struct import *import, const struct manifest *old, struct problem *problem)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    bool published = publish(import, problem);
    remove_stripes(import->store, published ? old : &import->manifest);
    if (published)
        remove_strays(import);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return published;
}

bool import_has_begun(const char *store)
{
    char first_disk[PATH_MAX];
    snprintf(first_disk, sizeof first_disk, "%s/disk0", store);
    return manifest_exists(store) || access(first_disk, F_OK) == 0;
}

static bool import_alone(struct source *source, const struct destination *destination, struct problem *problem)
{
    struct manifest old = {0};
    if (manifest_exists(destination->store) && !manifest_read(destination->store, &old, problem))
        return problem_set(problem, "%s; remove that file to import here", problem->text);
    struct import *import = calloc(1, sizeof *import);
    if (!import) {
        manifest_release(&old);
        return problem_set(problem, "out of memory");
    }
    import->store = destination->store;
    bool imported = write_stripes(import, source, destination, problem) && replace(import, &old, problem);
    for (int disk = 0; disk < destination->disks; disk++) {
        output_discard(import->outputs[disk]);
        stripe_release(&import->stripes[disk]);
    }
    manifest_release(&import->manifest);
    manifest_release(&old);
    free(import);
    return imported;
}

bool import_store(struct source *source, const struct destination *destination, struct problem *problem)
{
    if (destination->scratch)
        return import_alone(source, destination, problem);
    if (!make_folders(destination->store, problem))
        return false;
    int lock = open(destination->store, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool imported = lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK
                        ? problem_set(problem, "%s: another import is writing this store", destination->store)
                        : import_alone(source, destination, problem);
    if (lock >= 0)
        close(lock);
    return imported;
}
