// What tokens and arrays tell the checks of `capc -fsanitize=cap`, which are in checks/. Only libcaprt-checked.a is
// compiled with CHECKING, so the ordinary runtime has none of these calls.
#pragma once

#include <cap/abi.h>
#include <stdbool.h>

#ifndef CHECKING
#define CHECKING 0
#endif

// The block of each token and of each array starts with a note of its history.
enum { NOTE_ROOM = CHECKING ? 128 : 0 };

void note_new_token(void *block, const cap_rt_type *type);
// Ends the program if it is no live token.
void note_deletion(const void *token);

// Zeroed, and with its `data` set.
struct cap_rt_storage *new_noted_storage(size_t bytes, const cap_rt_element *element, bool is_view);
void free_noted_storage(struct cap_rt_storage *storage);
// Poisons the room past that many elements.
void note_length(const cap_rt_array *array, size_t length);

// Each view is a copy in read-only pages, so that a write to it faults, and a read past its end meets poison.
bool is_read_only(const struct cap_rt_storage *storage);
cap_rt_array read_only_view(cap_rt_array from);
