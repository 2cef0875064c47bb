// Has every thread of this process drop its abandoned runs, and calls `then` when no abandoned function can be running.
//
// A thread that is in a function of some other work is not waited for, since that may last. It sweeps when it has
// returned, before it reads any later mail.
#pragma once

void sweep_threads(void (*then)(void *), void *context);
