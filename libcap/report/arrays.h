// Where a thread stands among the program's arrays.
#pragma once

#include "map/layout.h"

// The elements of the array that a thread is in; just itself if it is in none.
struct group array_around(uint32_t thread);

// The element of an outermost array that a thread is, or lies in; NO_NODE if there is none. Maps move these.
uint32_t outermost_element(uint32_t thread);

// Whether a map or --cap-threads could give the array around a node more elements.
bool array_can_grow(uint32_t node);
