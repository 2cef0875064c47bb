// The parallel executor's request_tick. An OS thread, started on first use, posts the errands.
#pragma once

#include "schedule/station.h"

void ticks_request(struct station *station);
