/* Columns that line up, for people. */
#ifndef CLI_IO_TABLE_H
#define CLI_IO_TABLE_H

#include "io/value.h"

typedef struct table table;

/* Headings are field names. Nothing is printed for a table without rows. */
table *table_new(const char *const *headings, size_t columns);

/* Adds the next cell, row by row. */
void table_add(table *t, value cell);

/* Prints what is left, and frees it. */
void table_finish(table *t);

#endif
