/* Finds the ends of CSV rows and counts their fields, by the rules of Python's csv module. */
#ifndef TN_FORMATS_CSV_SCAN_H
#define TN_FORMATS_CSV_SCAN_H

#include "container/heading.h"

typedef enum {
    TN_CSV_MORE,   /* it needs more bytes */
    TN_CSV_ROW,    /* a row has ended, with a CR or an LF. The LF of a CRLF reads as a blank line */
    TN_CSV_RAGGED, /* the same, but it has another number of fields */
    TN_CSV_NUL,
    TN_CSV_SPANS, /* a quoted field goes on after its line, which the heading forbids */
} tn_csv_stop;

typedef struct {
    const tn_heading *heading;
    uint64_t fields; /* that each row must have, or 0 */
    bool stops_at_rows;
    uint64_t offset;     /* of the next byte */
    uint64_t rows;       /* that have ended, less blank ones */
    uint64_t line_ends;  /* so far */
    uint64_t row_start;  /* the offset of the current row, */
    uint64_t row_line;   /* the line ends before it, */
    uint64_t separators; /* and its separators so far */
    uint64_t closed_at;  /* the offset after the latest closing quote */
    bool is_quoted, follows_separator, follows_cr;
} tn_csv_scan;

/* A scan that stands at the start of a row. */
static inline tn_csv_scan tn_csv_scan_at(const tn_heading *heading, uint64_t offset)
{
    return (tn_csv_scan){heading, tn_part_count(&heading->row), .offset = offset,
                         .row_start = offset, .closed_at = offset};
}

/* Goes on through the bytes, up to and with the one that stops it. */
tn_csv_stop tn_csv_feed(tn_csv_scan *scan, const guchar *bytes, size_t length);

#endif
