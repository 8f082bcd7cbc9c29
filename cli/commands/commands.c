#include "commands/commands.h"

const command *const commands[] = {
    &parse_command,
    &validate_command,
    &case_command,
    &format_command,
    &match_command,
    &expand_command,
    &collapse_command,
    &list_command,
    &dir_command,
    &splits_command,
    &paths_command,
    &check_command,
    &index_command,
    &plan_command,
    &cat_command,
    &mix_command,
    &rename_command,
    &undo_command,
    NULL,
};

const command *command_named(const char *name)
{
    const command *const *which = commands;
    while (*which && strcmp((*which)->name, name) != 0)
        which++;
    return *which;
}
