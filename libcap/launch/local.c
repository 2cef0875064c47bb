// The workers on the user's own host.
#include "launch/children.h"
#include "launch/site.h"
#include "map/layout.h"
#include "map/options.h"
#include "transport/hosts.h"
#include "transport/shared_memory.h"

static void start_children(frame_handler *hear)
{
    struct recruit *recruits = allocate_zeroed((size_t)layout.process_count, sizeof *recruits);
    int count = 0;
    for (int process = USER_PROCESS + 1; process < layout.process_count; process++)
        if (host_of(process) == USER_PROCESS)
            recruits[count++] = (struct recruit){process, layout.processes[process].executable};
    int memory = children_start(recruits, count, options.tcp_only ? SHARE_NOTHING : SHARE_WITH_USER_PROCESS, hear);
    if (memory >= 0)
        segment_attach(memory, USER_PROCESS);
    free(recruits);
}

const struct site local_site = {start_children, children_tell, children_are_gone, children_end};
