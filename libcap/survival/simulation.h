// --cap-lose: under a seed, loses processes of the map at moments drawn from it. Each starts again at once.
#pragma once

void simulation_start(void);
