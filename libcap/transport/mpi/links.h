// The transport between the ranks of an MPI job, which are the processes of the layout.
#pragma once

void ranks_add_links(void);
