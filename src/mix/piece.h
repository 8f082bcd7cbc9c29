/* The examples of a window that lie in one file, in memory as far as that is useful and allowed. */
#ifndef TN_MIX_PIECE_H
#define TN_MIX_PIECE_H

#include "mix/source_file.h"

typedef struct {
    tn_fetching *all;
    uint32_t row;
    uint64_t skip;
    uint64_t count;      /* of the examples that it has, from that one on */
    tn_growing examples; /* packed, if a cursor read them */
    tn_growing starts;   /* of those, as size_t */
    uint64_t reserved;   /* bytes for both */
    GPtrArray *loaded;   /* of tn_rows, if the loader did; else NULL */
    bool can_seek;
    tfdsname_error *outage; /* that ended it early, or NULL */
} tn_window_piece;

void tn_piece_free(void *piece);

/* Reads the piece of a draw through `file`. It gives NULL if the file does not open or is found to
 * have changed; or, with LIMIT, if a shuffle without lanes can't hold it. */
tn_window_piece *tn_piece_load(tn_source_reader *source, tn_source_file *file, tn_draw draw,
                               tfdsname_error **error);

/* Puts out the draw's example. If the piece lacks that, it is read through `file`. */
bool tn_piece_put(tn_source_reader *source, const tn_window_piece *piece, tn_source_file *file,
                  const tn_draw *draw, tfdsname_error **error);

#endif
