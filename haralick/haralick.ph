// The filters of 4D Haralick texture analysis, by the names that the paper gives them. A map may place each anywhere.
#pragma once

#include "tokens.ph"

process MainT {
operations:
    Advance in DoneT *done out DoneT *same;
    AdvanceCounts in CountsT *counts out CountsT *same;
};

// RAWFileReader: reads its own slices, and quantises them.
process ReaderT {
variables:
    struct reader *reader;
operations:
    Open (int readers) in SourcesT *image out CatalogueT *catalogue;
    SetMask in SourcesT *mask;
    Measure in BlockT *block out DoneT *range;
    Read in BlockT *block out PieceT *piece;
    Close;
};

// InputImageConstructor: the home of `stitch` and `next_chunk`.
process StitcherT {};

// HaralickMatrixProducer: from voxels to features.
process ProducerT {
variables:
    unsigned char scratch[];
operations:
    Features in ChunkT *chunk out MapsT *maps;
    Measure in CaseT *one out OutcomeT *outcome;
};

// HaralickCoMatrixCalculator: from voxels to matrices.
process CalculatorT {
variables:
    unsigned char scratch[];
operations:
    Matrices in ChunkT *chunk out MatricesT *matrices;
    Count in ChunkT *chunk out CountsT *counts;
};

// HaralickParameterCalculator: from matrices to features.
process ParameterT {
operations:
    Parameters in MatricesT *matrices out MapsT *maps;
};

// UnstitchedOutput: writes features as they come, with their places.
process UnstitchedT {
variables:
    struct destination destination;
operations:
    Prepare in OutputT *output;
    Append in MapsT *maps out DoneT *done;
};

// HaralickImageConstructor: stitches features into maps.
process ConstructorT {
variables:
    struct destination destination;
    struct assembly *blocks;
operations:
    Prepare in OutputT *output;
    Place in MapsT *maps out DoneT *done;
    Close;
};

// JPGImageWriter: normalises a map's slices and writes them as pictures.
process JpegWriterT {
variables:
    struct destination destination;
operations:
    Prepare in OutputT *output;
    Write in PictureT *picture out DoneT *done;
};

process NetworkT {
subprocesses:
    MainT Main;
    ReaderT RFR[];
    StitcherT IIC[];
    ProducerT HMP[];
    CalculatorT HCC[];
    ParameterT HPC[];
    UnstitchedT USO[];
    ConstructorT HIC[];
    JpegWriterT JIW[];
operations:
    Analyse in JobT *job out DoneT *done;
    AnalyseWhole in JobT *job out CountsT *counts;
    Study in StudyT *study out OutcomesT *outcomes;
    Gather in BlockT *request out BlockT *block;
    Texture (bool split, bool in_turn) in ChunkT *chunk out MapsT *maps;
    Store (int slot) in MapsT *maps out DoneT *done;
    Survey in JobT *job out DoneT *range;
    WriteSeries in SeriesT *series out DoneT *done;

    Open in SourcesT *image out CatalogueT *catalogue;
    SetMask in SourcesT *mask;
    Prepare (enum format format) in OutputT *output;
    Close;
};

extern NetworkT Network;
