/* The first row of a file of text rows. It says how to read the others, and may be their header. */
#ifndef TN_CONTAINER_HEADING_H
#define TN_CONTAINER_HEADING_H

#include "container/example.h"

/* All zeros is that of a file without rows. */
typedef struct tn_heading {
    tn_example row; /* with a part for each field. It owns its bytes */
    guchar separator;
    bool has_quotes;
    bool keeps_to_lines; /* a quoted field must end on its line */
    bool is_header;
    bool has_crlf;
    const char *doubt; /* why it does not look like a header, or NULL */
} tn_heading;

static inline void tn_heading_clear(tn_heading *heading)
{
    tn_example_clear(&heading->row);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_heading, tn_heading_clear)

/* The fields of a first row, each with a NUL after it, to compare with another's. */
static inline GBytes *tn_heading_fields(const tn_heading *heading)
{
    return g_bytes_new(heading->row.texts.bytes, heading->row.texts.length);
}

#endif
