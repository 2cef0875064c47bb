// Lets a large array that many tokens view cross to each process once.
//
// The receiver keeps a view of it in a numbered slot, and the sender, which alone decides what each slot holds, then
// sends only the number. Arrays are told apart by a hash of their contents, so one that its owner has changed between
// two parts crosses again. The slot is emptied when the sender's storage is freed.
#pragma once

#include "wire/token_codec.h"

void array_caches_start(void);

// For `struct packing`. If the first has set `has_offered`, array_cache_sent is due once the message is queued.
bool array_cache_send(struct packing *packing, cap_rt_array *array, const cap_rt_element *element, size_t length);
bool array_cache_receive(struct packing *packing, cap_rt_array *array, const cap_rt_element *element, size_t length);
void array_cache_sent(void);

// Forgets what was sent to a process that is lost or new. A new one may have sent arrays already.
void array_caches_forget(int process, bool is_lost);
