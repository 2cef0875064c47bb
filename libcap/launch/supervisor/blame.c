// Turns broken links into lost processes. A link mostly breaks because a process has died, and the news of how it died
// is a moment behind, so the decision waits for that moment. If both ends still live then, one of them has to go.
#include "launch/supervisor/workers.h"
#include "map/layout.h"
#include "transport/hosts.h"

#include <errno.h>

enum { GRACE_MS = 500 };

struct complaint {
    int reporter, other;
    uint32_t lives; // the sum of theirs
    char *cause;
    struct complaint *next;
};

static struct complaint *complaints;

static uint32_t lives_of(const struct complaint *complaint)
{
    return run.workers[complaint->reporter].life + run.workers[complaint->other].life;
}

static bool still_stands(const struct complaint *complaint)
{
    return is_alive(complaint->reporter) && is_alive(complaint->other) && complaint->lives == lives_of(complaint);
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

// The end that closes a link knows why. The other only sees it closed or reset.
static bool is_first_hand(const struct complaint *complaint)
{
    return strcmp(complaint->cause, CONNECTION_CLOSED) != 0 && strcmp(complaint->cause, strerror(ECONNRESET)) != 0 &&
           strcmp(complaint->cause, strerror(EPIPE)) != 0;
}

static void end_culprit(int culprit)
{
    const struct complaint *best = NULL;
    for (const struct complaint *complaint = complaints; complaint; complaint = complaint->next)
        if (still_stands(complaint) && (complaint->reporter == culprit || complaint->other == culprit) &&
            (!best || is_first_hand(complaint)))
            best = complaint;
    if (!best)
        return;
    char *other = describe_process(best->reporter == culprit ? best->other : best->reporter);
    worker_lose(culprit, format_text("lost its link to %s: %s", other, best->cause));
    free(other);
}

static void decide(uv_timer_t *timer)
{
    (void)timer;
    for (int culprit; (culprit = find_culprit()) != USER_PROCESS;)
        end_culprit(culprit);
    for (struct complaint *next; complaints; complaints = next) {
        next = complaints->next;
        free(complaints->cause);
        free(complaints);
    }
}

void blame_broken_link(int reporter, int other, char *cause)
{
    static uv_timer_t grace;
    if (!is_alive(reporter) || !is_alive(other)) {
        free(cause);
        return;
    }
    if (find_culprit() == USER_PROCESS)
        control_after(&grace, GRACE_MS, decide);
    struct complaint *complaint = allocate_zeroed(1, sizeof *complaint);
    *complaint = (struct complaint){.reporter = reporter, .other = other, .next = complaints};
    complaint->cause = cause;
    complaint->lives = lives_of(complaint);
    complaints = complaint;
}
