#include "registry.h"

#include "base/support.h"

#include <stdlib.h>
#include <string.h>

static struct table_list lists[cap_rt_a_global + 1];
static bool is_closed;

void cap_rt_register_as(int abi_version, const char *file, int kind, void *table)
{
    if (abi_version != cap_rt_abi_version)
        die(STATUS_FAILED, "%s was compiled by another release of capc; compile it again", file);
    if (kind == cap_rt_a_file)
        return;
    if (is_closed)
        die(STATUS_FAILED, "%s was loaded after the program started; link it into the program instead", file);
    struct table_list *list = &lists[kind];
    list->tables = reallocate(list->tables, list->count + 1, sizeof *list->tables);
    list->tables[list->count++] = table;
}

// Every kind of table begins with its name.
static const char *name_of(const void *table)
{
    return *(const char *const *)table;
}

// An insertion sort keeps tables of one name, such as two files' static variables, in the order of linking.
void registry_close(void)
{
    is_closed = true;
    for (struct table_list *list = lists; list <= &lists[cap_rt_a_global]; list++) {
        for (uint32_t i = 1; i < list->count; i++) {
            void *table = list->tables[i];
            uint32_t at = i;
            for (; at > 0 && strcmp(name_of(list->tables[at - 1]), name_of(table)) > 0; at--)
                list->tables[at] = list->tables[at - 1];
            list->tables[at] = table;
        }
    }
}

struct table_list registered(int kind)
{
    return lists[kind];
}
