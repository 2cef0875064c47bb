#include "launch/blame.h"

#include "launch/control.h"
#include "map/layout.h"
#include "transport/hosts.h"

enum { GRACE_MS = 500 };

struct complaint {
    int reporter, other;
    char *cause;
    struct complaint *next;
};

static const struct jury *judges;
static struct complaint *complaints;

static bool still_stands(const struct complaint *complaint)
{
    return judges->is_alive(complaint->reporter) && judges->is_alive(complaint->other);
}

// The worker at the most broken links, or the user process if none is left.
static int find_culprit(void)
{
    int *counts = allocate_zeroed((size_t)layout.process_count, sizeof *counts), culprit = USER_PROCESS;
    for (const struct complaint *complaint = complaints; complaint; complaint = complaint->next)
        if (still_stands(complaint))
            counts[complaint->reporter]++, counts[complaint->other]++;
    for (int process = USER_PROCESS + 1, most = 1; process < layout.process_count; process++)
        if (counts[process] >= most)
            most = counts[culprit = process];
    free(counts);
    return culprit;
}

static void convict(int culprit)
{
    for (const struct complaint *complaint = complaints; complaint; complaint = complaint->next) {
        if (still_stands(complaint) && (complaint->reporter == culprit || complaint->other == culprit)) {
            char *other = describe_process(complaint->reporter == culprit ? complaint->other : complaint->reporter);
            judges->lose(culprit, format_text("lost its link to %s: %s", other, complaint->cause));
            free(other);
        }
    }
}

static void judge(uv_timer_t *timer)
{
    (void)timer;
    for (int culprit; (culprit = find_culprit()) != USER_PROCESS;)
        convict(culprit);
    for (struct complaint *next; complaints; complaints = next) {
        next = complaints->next;
        free(complaints->cause);
        free(complaints);
    }
}

void blame_broken_link(const struct jury *jury, int reporter, int other, char *cause)
{
    static uv_timer_t grace;
    if (!complaints)
        control_after(&grace, GRACE_MS, judge);
    struct complaint *complaint = allocate_zeroed(1, sizeof *complaint);
    *complaint = (struct complaint){.reporter = reporter, .other = other, .next = complaints};
    complaint->cause = cause;
    complaints = complaint;
    judges = jury;
}
