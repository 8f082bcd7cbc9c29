#include "commands/commands.h"
#include "io/output.h"

int main(int argc, char **argv)
{
    run_command_line(argc, argv);
    out_flush();
    return exit_status();
}
