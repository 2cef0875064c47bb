// The layout: every thread of every instance, and the process that it lives in.
#pragma once

#include "base/support.h"

#include <cap/abi.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { USER_PROCESS = 0 };
enum {
    MAX_THREADS = 1000000, // every process holds the whole table, some 100 bytes for each
    MAX_PROCESSES = 4096,  // the user process keeps a few descriptors for each
    MAX_NESTING = 256,     // paths are walked by recursion
};
#define NO_NODE UINT32_MAX

// The elements of one member of a high-level thread. They are adjacent nodes.
struct group {
    uint32_t first, count;
};

// A thread, real or high-level. Its position in layout.nodes means the same in every process.
struct node {
    const cap_rt_process *type;
    const cap_rt_instance *instance;
    const char *name; // "Node[1].Disk[2]", its path below the instance; for a root, the instance's name
    uint32_t parent;
    int index;            // in its own array, 0 if it is in none
    _Atomic int process;  // the routing table: where a real thread lives now. It may change, so keep no copy
    int mapped_process;   // where the map puts it, also under --cap-seed
    struct group *groups; // one for each of type->members
};

struct process {
    const char *name;
    const char *host;       // NULL for the user process
    const char *executable; // NULL for this one
    const char *cpus;       // as the map gives them, or NULL
    int cpu_count;          // under --cap-hosts: its host's, 0 until that is known
    bool optional;
    bool absent; // it is optional and could not be started: it has no threads and no links, and never answers
};

struct layout {
    struct node *nodes;
    uint32_t node_count;
    struct process *processes; // the user process first, the rest in the order declared
    int process_count;         // 1 under --cap-seed
    int mapped_process_count;  // of `processes`, also under --cap-seed
    int self;
    bool in_slurm_allocation; // the hosts are those of --cap-hosts slurm
};

extern NEARBY struct layout layout;

static inline bool is_real_thread(const struct node *node)
{
    return node->type->member_count == 0;
}

// A node's name, with its instance's before it if the program declares several. The caller frees it.
char *layout_full_name(const struct node *node);

// Before main, in the user process: reads and checks the map that the options name, and serves --cap-print-config.
// `ranks` is 0 unless under MPI. `cpus` sizes the open arrays that nothing else sizes.
void layout_prepare(int ranks, int cpus);

// At the first call: sizes the open arrays for good, fills `layout` and sets each instance's root.
void layout_freeze(void);

// Places the threads again, after optional processes have been marked as absent and before any thread runs.
void layout_avoid_absent(void);

// cap_count of a path that starts at `node`, once the layout is frozen.
int layout_count(uint32_t node, int pick_count, const cap_rt_pick *picks);
extern THREAD_LOCAL bool layout_was_counted; // set by that

// What the floors above do for the layout.
struct layout_handlers {
    // Fills in each process's `cpu_count` that is 0, or exits with a message.
    void (*ask_hosts)(void);
    // Has the user process start again under gdb, unless it is there already.
    void (*debug_user_process)(void);
    // Fails the call that this thread works for, if any, and returns whether it did. Takes a copy of `text`.
    bool (*fail_call)(const char *text);
};

extern struct layout_handlers layout_handlers;

// The layout as it is now and the options, as the user process hands them to the others. The caller frees the bytes.
void *layout_encode(size_t *size);
bool layout_decode(const void *bytes, size_t size, int self);

// The same for what may change: the routing table, and which processes are absent.
void *layout_encode_routes(size_t *size);
bool layout_decode_routes(const void *bytes, size_t size);

// Binds the calling thread, and so those that it starts, to the CPUs that the map gives this process, if any.
void layout_pin(void);
