// What the filters share, what flows between them, and the functions that split and merge it (routing.pc).
#pragma once

#include "job.h"
#include "study/case.h"

token FoldersT { struct source each[]; }; // one for each RFR

extern shared struct job job;
extern shared FoldersT *storage_folders; // NULL for one file

// Hints, because a checkpoint must not depend on them.
extern shared max long work_done;
extern shared max long worker_bytes; // scratch memory, or all that a case of a study may take
extern shared max int blocks_in_flight;
extern shared max int chunks_in_flight; // for each block

// A block of the grid of windows, or a chunk of one.
struct place {
    struct volume_box box;
    int64_t block_number, chunk_number; // both count through the whole job
    int64_t offset;                     // of its records, in the files of unstitched output
};

token CatalogueT { struct index_head head; uint8_t held[]; };

token CursorT { int64_t next, offsets[]; };                    // the latter for each part of unstitched output
token BlockT { struct place at; int64_t next; level_t voxels[]; };
token PieceT { int64_t slices[]; level_t voxels[]; };          // one RFR's slices of a block
token ChunkT { struct place at; level_t voxels[]; };
token MatricesT { struct place at; uint32_t words[]; };
token MapsT { struct place at; float values[]; };
token CountsT { int64_t work; uint64_t counts[]; };            // the matrices of a whole image, so far
token SurveyT { int64_t work; struct survey found; };
token DoneT { int64_t work; struct range ranges[]; };          // of each map

token SeriesT { int64_t next; struct range ranges[]; };
token PictureT { enum feature feature; int64_t slice; struct range range; };

token StudyT { int64_t next; uint64_t stamp; char cells[]; };  // its lines, as case_list.h has them
token CaseT { int64_t at; char cells[]; };                     // one line, and where it begins
token OutcomeT { int64_t at; struct row rows[]; char error[]; };
token OutcomesT { OutcomeT each[]; };

void combine_catalogues(CatalogueT *all, CatalogueT *part, int reader);
int next_block(CursorT *cursor, void *previous, BlockT **block);
void stitch(BlockT *block, PieceT *piece);
int next_chunk(BlockT *block, void *previous, ChunkT **chunk);
void assemble(MapsT *block, MapsT *chunk);
int next_picture(SeriesT *series, void *previous, PictureT **picture);
int next_case(StudyT *study, void *previous, CaseT **one);

void add_piece_survey(SurveyT *block, SurveyT *piece);
void add_survey(SurveyT *all, SurveyT *block);
void add_counts(CountsT *all, CountsT *block);
void add_chunk_done(DoneT *block, DoneT *chunk);
void add_done(DoneT *all, DoneT *part);
void add_outcome(OutcomesT *all, OutcomeT *one);

// Sizes the values for the wanted features of its box.
void make_room(MapsT *maps);
void take_spare(MapsT *block); // on an HIC

// The network's calls (haralick.pc), each with a progress bar. A failure ends the program.
enum threads { READERS, PRODUCERS, CALCULATORS, PART_WRITERS };
int thread_count(enum threads which);
CatalogueT *call_catalogue(FoldersT *folders);
SurveyT *call_survey(void);
DoneT *call_analyse(CursorT *cursor);
CountsT *call_analyse_whole(void);
void call_write_series(SeriesT *series);
OutcomesT *call_study(StudyT *study, int cases);
