/* The plan that a command's arguments name. */
#ifndef CLI_PLANNING_H
#define CLI_PLANNING_H

#include <tfdsname/tfdsname.h>

#include "args.h"

/* Reports its warnings, and checks its files under --check. Gives NULL after any failure. */
tfdsname_plan *plan_from(const arguments *args, tfdsname_options *options);

#endif
