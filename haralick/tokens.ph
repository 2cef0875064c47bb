// What flows between the filters, and the functions that split and merge it (routing.pc).
#pragma once

#include "files/destination.h"
#include "files/reader.h"
#include "study/case.h"

// A block of the grid of windows, or a chunk of one.
struct place {
    struct plan plan;
    struct volume_box block, chunk;
    int64_t block_number, chunk_number; // both count through the whole job
};

token SourcesT { bool stored; struct source sources[]; };      // a storage folder for each RFR, or one file for all
token CatalogueT { struct source source; struct index_head head; uint8_t held[]; };
token OutputT { struct analysis analysis; struct destination destination; };

token JobT { struct plan plan; int64_t next; };
token BlockT { struct place at; int64_t next; level_t voxels[]; };
token PieceT { int64_t slices[]; level_t voxels[]; };          // one RFR's slices of a block
token ChunkT { struct place at; level_t voxels[]; };
token MatricesT { struct place at; uint32_t words[]; };
token MapsT { struct place at; float values[]; };
token CountsT { int64_t work; uint64_t counts[]; };            // the matrices of a whole image, so far
token DoneT { int64_t work, voxels; struct range ranges[]; };          // of the image, or of each map

token SeriesT { struct plan plan; int64_t next; struct range ranges[]; };
token PictureT { enum feature feature; int64_t slice; struct range range; };

struct study_choices {
    struct settings settings;
    struct volume_options input;
    struct label label;
    int64_t memory; // for each case
    char folder[PATH_MAX];
};

token StudyT { struct study_choices choices; int count, at_once; int64_t next; char cells[]; };
token CaseT { struct study_choices choices; int64_t at; char cells[]; };
token OutcomeT { int64_t at; struct row rows[]; char error[]; };
token OutcomesT { OutcomeT each[]; };

int next_case(StudyT *study, void *previous, CaseT **next);
void add_outcome(OutcomesT *all, OutcomeT *one);
void combine_catalogues(CatalogueT *all, CatalogueT *part, int reader);
int next_block(JobT *job, void *previous, BlockT **block);
void stitch(BlockT *block, PieceT *piece, int reader);
int next_chunk(BlockT *block, void *previous, ChunkT **chunk);
int next_picture(SeriesT *series, void *previous, PictureT **picture);
void add_done(DoneT *all, DoneT *part);
void add_measured(DoneT *all, DoneT *part, int reader);
void add_counts(CountsT *all, CountsT *part);
