// What went wrong in a run: failed calls, lost processes and signals.
#include "record.h"

#include "base/support.h"

#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct incidents incidents;

void observe_incident(enum incident_kind kind, const char *text)
{
    if (!observing)
        return;
    pthread_mutex_lock(&lock);
    // The last place always holds the latest, which may be what ended the run.
    struct incident *incident = &incidents.first[MIN(incidents.count, MAX_INCIDENTS - 1)];
    free(incident->text);
    *incident = (struct incident){kind, clock_ns(), format_text("%s", text)};
    incidents.count++;
    pthread_mutex_unlock(&lock);
}

struct incidents incidents_snapshot(void)
{
    pthread_mutex_lock(&lock);
    struct incidents snapshot = incidents;
    for (uint64_t i = 0; i < MIN(snapshot.count, MAX_INCIDENTS); i++)
        snapshot.first[i].text = format_text("%s", snapshot.first[i].text);
    pthread_mutex_unlock(&lock);
    return snapshot;
}
