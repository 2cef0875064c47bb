#include "launch/mpi/own_mpi.h"

#include "base/support.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int PMPI_Initialized(int *flag) __attribute__((weak));

// libmpi.so, libmpich.so, and their bindings for other languages.
static bool names_mpi(const char *path)
{
    return strstr(path, "/libmpi") != NULL;
}

static int find_init(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    uintptr_t names = 0;
    size_t length = 0;
    for (const ElfW(Phdr) *header = object->dlpi_phdr; header < object->dlpi_phdr + object->dlpi_phnum; header++) {
        const ElfW(Dyn) *entry = (const ElfW(Dyn) *)(object->dlpi_addr + header->p_vaddr);
        for (; header->p_type == PT_DYNAMIC && entry->d_tag != DT_NULL; entry++) {
            names = entry->d_tag == DT_STRTAB ? entry->d_un.d_ptr : names;
            length = entry->d_tag == DT_STRSZ ? entry->d_un.d_val : length;
        }
    }
    if (!names || names_mpi(object->dlpi_name))
        return 0;
    // The loader has not relocated it where the table is read-only.
    const char *table = (const char *)(names < object->dlpi_addr ? names + object->dlpi_addr : names);
    return memmem(table, length, "MPI_Init", sizeof "MPI_Init") ||
           memmem(table, length, "MPI_Init_thread", sizeof "MPI_Init_thread");
}

// Merely to be linked with MPI, as by a parallel HDF5, does not count.
bool program_starts_mpi(void)
{
    int has_started = 0;
    if (PMPI_Initialized)
        PMPI_Initialized(&has_started);
    bool is_linked_in = PMPI_Initialized && !dlsym(RTLD_DEFAULT, "MPI_Init");
    return has_started || is_linked_in || (PMPI_Initialized && dl_iterate_phdr(find_init, NULL));
}

// Gives the first record of a process's file that holds `text`, or NULL. The caller frees it.
static char *find_record(long process, const char *name, int separator, const char *text)
{
    char *path = format_text("/proc/%ld/%s", process, name), *record = NULL;
    FILE *file = fopen(path, "re");
    bool found = false;
    for (size_t room = 0; file && !found && getdelim(&record, &room, separator, file) > 0;)
        found = strstr(record, text);
    if (file)
        fclose(file);
    free(path);
    if (!found)
        free(record);
    return found ? record : NULL;
}

static bool has_record(long process, const char *name, int separator, const char *text)
{
    char *record = find_record(process, name, separator, text);
    bool found = record;
    free(record);
    return found;
}

bool ancestor_has_mpi(const char *variable)
{
    char *setting = format_text("%s=%s", variable, getenv(variable));
    bool found = false;
    for (long process = getppid(); !found && has_record(process, "environ", '\0', setting);) {
        found = has_record(process, "maps", '\n', "/libmpi");
        char *parent = find_record(process, "status", '\n', "PPid:");
        process = parent ? strtol(parent + strlen("PPid:"), NULL, 10) : 0;
        free(parent);
    }
    free(setting);
    return found;
}
