/* The parts of Arrow's IPC formats: messages, and the footer of a file. */
#ifndef TN_FORMATS_ARROW_H
#define TN_FORMATS_ARROW_H

#include "formats/flatbuffer.h"

#define TN_ARROW_MARK "ARROW1"

/* The bytes of a file before its first message and after its footer, and of a footer's Block. */
enum { TN_ARROW_HEAD = 8, TN_ARROW_TAIL = 10, TN_ARROW_BLOCK = 24 };
enum { TN_ARROW_END_MARKER, TN_ARROW_SCHEMA, TN_ARROW_DICTIONARY, TN_ARROW_BATCH };

typedef struct {
    uint64_t type;
    uint64_t header; /* the table of that type */
    uint64_t body;   /* its size */
    uint64_t rows;
} tn_arrow_message;

typedef struct {
    uint64_t schema, dictionaries, batches; /* a table, and two vectors of Blocks or 0 */
} tn_arrow_footer;

/* Before Arrow 0.15 no continuation mark came first. */
bool tn_arrow_is_legacy(tn_stream *stream);

/* Takes what precedes a message's flatbuffer, whose length is 0 for the end marker. */
tn_soundness tn_arrow_read_prefix(tn_stream *stream, bool is_legacy, uint64_t *length);

tn_arrow_message tn_arrow_parse_message(tn_flat *in);

/* Finds where the footer of a file starts. `tail` is NULL if the file is too short for one. */
tn_verdict tn_arrow_find_footer(const guchar *tail, uint64_t size, uint64_t *start);

tn_arrow_footer tn_arrow_parse_footer(tn_flat *in);

#endif
