#include "io/table.h"

#include <unistd.h>

#include "io/output.h"
#include "io/terminal.h"

/* A longer table is printed in parts, so that memory does not follow its length. */
enum { MOST_ROWS = 10000 };

/* One long cell, such as a pattern with many gaps, should not push every other row apart. */
enum { WIDEST_PADDED = 120 };

typedef struct {
    size_t width;
    bool is_numeric;
} column;

struct table {
    GPtrArray *cells;
    size_t column_count;
    bool has_rows;
    bool headed;
    column columns[];
};

static void add_text(table *t, char *text)
{
    column *into = &t->columns[t->cells->len % t->column_count];
    size_t width = display_width(text);
    into->width = width > WIDEST_PADDED ? into->width : MAX(into->width, width);
    g_ptr_array_add(t->cells, text);
}

table *table_new(const char *const *headings, size_t columns)
{
    table *t = g_malloc0(sizeof *t + columns * sizeof(column));
    t->cells = g_ptr_array_new_with_free_func(g_free);
    t->column_count = columns;
    for (size_t i = 0; i < columns; i++)
        add_text(t, g_ascii_strup(headings[i], -1));
    return t;
}

static void print_cells(table *t)
{
    for (guint i = 0; i < t->cells->len; i++) {
        const char *text = t->cells->pdata[i];
        const column *in = &t->columns[i % t->column_count];
        bool is_last = (i + 1) % t->column_count == 0;
        int padding = (int)(in->width - MIN(in->width, display_width(text)));
        out_format("%*s%s%s%s%*s", in->is_numeric ? padding : 0, "",
                   t->headed ? "" : colour(STDOUT_FILENO, BOLD), text,
                   t->headed ? "" : colour(STDOUT_FILENO, PLAIN),
                   is_last ? 0 : 2 + (in->is_numeric ? 0 : padding), "");
        if (is_last)
            out_char(out.separator);
        t->headed |= is_last;
    }
    g_ptr_array_set_size(t->cells, 0);
}

void table_add(table *t, value cell)
{
    t->has_rows = true;
    t->columns[t->cells->len % t->column_count].is_numeric |= cell.kind >= VALUE_NUMBER;
    add_text(t, value_readable(cell));
    if (t->cells->len == MOST_ROWS * t->column_count)
        print_cells(t);
}

void table_finish(table *t)
{
    if (t->has_rows)
        print_cells(t);
    g_ptr_array_unref(t->cells);
    g_free(t);
}
