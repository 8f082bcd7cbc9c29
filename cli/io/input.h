/* The items of a command: its operands, or else the lines of standard input. */
#ifndef CLI_IO_INPUT_H
#define CLI_IO_INPUT_H

#include "args.h"

/* `item` ends in a NUL, and may be changed in place. */
typedef void item_fn(char *item, size_t length, void *data);

/* Takes operands from `first` on. The operand "-" is standard input too. */
void for_each_item(const arguments *args, int first, item_fn *take, void *data);
void for_each_line(item_fn *take, void *data);

/* All of standard input, up to the same limit as a line. Reports a failure, and gives NULL. */
GString *whole_input(void);

/* Cuts spaces and tabs off both ends. */
char *trimmed(char *item, size_t length);

#endif
