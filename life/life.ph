// The tokens and threads of cap-life. The names are those of section 6 of the CAP paper.
#pragma once

#include "hosts.h"
#include "world.h"

enum { CENTER_PIECES = 4, MOST_LOSSES = 10 };

token PatternT { size_t first_word; struct span spans[]; uint64_t words[]; };
token BorderT  { uint64_t words[]; };
token RowsT    { int64_t first, count; uint64_t words[]; };
token CensusT  { struct census census; };
token HostsT   { struct host hosts[]; };
token TileT    { struct tile_shape shape; struct rule rule; struct census census; uint64_t words[]; };
token WorldT   { struct world world; struct census census; TileT tiles[]; };

extern shared max int64_t generations_done;

process MainProcessT {};

process ComputeServerT {
variables:
    struct tile tile; // of the paper's schedules; a team's tiles are its members' tokens
    int64_t generations;
on_restart: {}
operations:
    DescribeHost out HostsT *host;

    Lay (struct tile_shape shape, struct rule rule, bool is_soup, uint64_t seed) in PatternT *part out TileT *tile;
    Step (int64_t done, int64_t generations) in TileT *tile out TileT *same;
    Count (bool keeps_cells) in TileT *tile out TileT *same;

    OpenTile (struct tile_shape shape, struct rule rule) in PatternT *part out PatternT *same;
    PutCells in PatternT *part;
    Sow (uint64_t seed) in PatternT *unused;

    sendTopBorder out BorderT *border;
    sendBottomBorder out BorderT *border;
    ComputeStep (int64_t generations);
    ComputeCenter (int piece);
    ComputeBorders;

    CountCells out CensusT *census;
    GetRows (int64_t first, int64_t end) out RowsT *rows;
};

process ParallelServerT {
subprocesses:
    MainProcessT Main;
    ComputeServerT Server[];
operations:
    DescribeHosts out HostsT *hosts;

    Fast (struct world world, int64_t generations, bool is_soup, uint64_t seed, bool keeps_cells)
        in PatternT *pattern out WorldT *result;
    Team (struct world world, int64_t generations, bool is_soup, uint64_t seed, bool keeps_cells)
        in PatternT *pattern out WorldT *result;

    parallelInitPartWorld (struct world world, bool is_soup, uint64_t seed) in PatternT *pattern;

    ExchangeBorders (int partIx, int tiles);
    SendBordersCompCenter (int partIx, int tiles);
    Automaton (int64_t nbIterations, int tiles, int64_t depth);
    OverlapAutomaton (int64_t nbIterations, int tiles);

    CountWorld (int tiles) out CensusT *census;
    GetWorld (struct world world, int64_t first, int64_t end) out RowsT *rows;
};

extern ParallelServerT ParallelServer;

// life.pc
void splitPattern(PatternT *pattern, PatternT **part, int index, struct world world);

// server.pc
void put_pattern(struct tile *tile, const PatternT *part);
BorderT *copy_edge(const struct tile *tile, enum side side);
bool is_there(const struct tile *tile); // fails the call if the server has come back without it

// main.pc
void deliver(const WorldT *result);
