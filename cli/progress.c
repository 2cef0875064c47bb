// Draws the progress bar.
#include "progress.h"

#include "clock.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const double FIRST_DELAY = 1, REDRAW_DELAY = 0.1;

static atomic_bool active;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    const char *label;
    uint64_t done, done_at_start, total;
    double start, next_draw;
    bool visible;
} bar;

static int terminal_columns(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

static void describe_time(char *text, size_t room, double seconds)
{
    int whole = seconds < 1e9 ? (int)seconds + 1 : 1000000000;
    if (whole < 60)
        snprintf(text, room, "%d s", whole);
    else if (whole < 3600)
        snprintf(text, room, "%d min %02d s", whole / 60, whole % 60);
    else
        snprintf(text, room, "%d h %02d min", whole / 3600, whole / 60 % 60);
}

static void draw(double now)
{
    static const char full[] = "########################################";
    static const char empty[] = "........................................";
    double fraction = bar.done < bar.total ? (double)bar.done / (double)bar.total : 1;
    char left[32], line[256];
    double pace = (now - bar.start) / (double)(bar.done - bar.done_at_start);
    describe_time(left, sizeof left, pace * (1 - fraction) * (double)bar.total);

    int columns = terminal_columns(), width = columns - (int)strlen(bar.label) - 28;
    width = width < 0 ? 0 : width > (int)strlen(full) ? (int)strlen(full) : width;
    int filled = (int)(fraction * width);
    snprintf(line, sizeof line, "%s [%.*s%.*s] %3d%%  %s left", bar.label, filled, full, width - filled, empty,
             (int)(fraction * 100), left);
    fprintf(stderr, "\r%.*s\033[K", columns - 1, line);
    bar.visible = true;
    bar.next_draw = now + REDRAW_DELAY;
}

void progress_begin(const char *label, uint64_t total)
{
    progress_end();
    const char *terminal = getenv("TERM");
    pthread_mutex_lock(&lock);
    bar.label = label;
    bar.done = bar.done_at_start = 0;
    bar.total = total;
    bar.start = clock_seconds();
    bar.next_draw = bar.start + FIRST_DELAY;
    active = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    pthread_mutex_unlock(&lock);
}

void progress_advance(uint64_t amount)
{
    if (!active)
        return;
    double now = clock_seconds();
    pthread_mutex_lock(&lock);
    bar.done += amount;
    if (active && bar.done > bar.done_at_start && now >= bar.next_draw)
        draw(now);
    pthread_mutex_unlock(&lock);
}

// Work may go back after a loss, and a resumed run starts in the middle, so the pace counts from the first figure.
void progress_reach(uint64_t done)
{
    pthread_mutex_lock(&lock);
    if (!bar.done) {
        bar.done_at_start = done;
        bar.start = clock_seconds();
    }
    bar.done = done;
    pthread_mutex_unlock(&lock);
    progress_advance(0);
}

void progress_erase(void)
{
    pthread_mutex_lock(&lock);
    if (bar.visible)
        fputs("\r\033[K", stderr);
    bar.visible = false;
    pthread_mutex_unlock(&lock);
}

void progress_end(void)
{
    active = false;
    progress_erase();
}
