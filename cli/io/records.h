/* Results: records as --json, as --get or as a table, and paths. */
#ifndef CLI_IO_RECORDS_H
#define CLI_IO_RECORDS_H

#include "args.h"
#include "io/table.h"

typedef struct {
    int id;          /* its place in the command's fields */
    const char *key; /* of "kwargs.KEY", or NULL */
} field;

/* `scratch` is empty, and there for values that have to be built. */
typedef value field_fn(const void *record, field which, GString *scratch);

typedef struct {
    const char *const *names;
    field_fn *get;
    field *fields; /* those to print */
    size_t field_count;
    char **words;
    bool as_json;
    bool is_clean; /* no text can hold a tab or a newline, so none is searched for them */
    table *table;
    GString *scratch;
    GString *line;
} printer;

/* Without --json or --get, `fallback` names the fields: of a table, or else printed as by --get.
 * Reports what is wrong. */
bool printer_init(printer *p, const arguments *args, field_fn *get, const char *fallback,
                  bool as_table);
void printer_finish(printer *p);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(printer, printer_finish)

/* Whether any field from `id` on is printed. */
bool printer_needs(const printer *p, int id);

void print_record(printer *p, const void *record);

static inline bool for_scripts(const arguments *args)
{
    return given(args, OPT_JSON) || given(args, OPT_GET);
}

/* Prints one path as an item, or reports that it holds the separator. */
void out_path(const char *path);

/* Reports the stream's warnings, prints its paths and frees it. */
void out_paths(tfdsname_paths *paths);

#endif
