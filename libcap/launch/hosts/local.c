// The workers that are children of the user process.
#include "launch/hosts/children.h"
#include "launch/hosts/debugger.h"
#include "launch/site.h"
#include "map/layout.h"
#include "map/options.h"
#include "process/control.h"
#include "transport/hosts.h"

#include <unistd.h>

int local_memory(void)
{
    static int memory = -1;
    static bool is_made;
    if (!is_made && !options.tcp_only)
        memory = segment_create(processes_on(USER_PROCESS));
    is_made = true;
    return memory;
}

static void open_children(frame_handler *hear)
{
    children_open(hear);
    control_allow_descriptors(DESCRIPTORS_PER_CHILD * MIN(processes_on(USER_PROCESS), MAX_CHILDREN));
}

static void start_child(int process)
{
    enum debugging debugging = isatty(STDIN_FILENO) ? DEBUGGER_ON_TERMINAL : DEBUGGER_REPORTS;
    children_start((struct order){process, layout.processes[process].executable, local_memory(),
                                  is_debugged(process) ? debugging : NO_DEBUGGER});
}

const struct site children_site = {
    .open = open_children,
    .start = start_child,
    .tell = children_tell,
    .is_gone = children_are_gone,
    .end = children_end,
};
