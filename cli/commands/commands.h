/* The commands, and what stands around them. */
#ifndef CLI_COMMANDS_COMMANDS_H
#define CLI_COMMANDS_COMMANDS_H

#include "args.h"

extern const command parse_command, validate_command, case_command, format_command, match_command,
    expand_command, list_command, dir_command, splits_command, paths_command, plan_command,
    cat_command, mix_command, collapse_command, check_command, index_command, rename_command,
    undo_command;

/* Ends in NULL. */
extern const command *const commands[];

/* NULL if there is none of that name. */
const command *command_named(const char *name);

void print_overview(void);
void print_help(const command *which);

/* Prints the completions of the last of `words`, which follow "tfdsname". */
void complete(int count, char **words);

#endif
