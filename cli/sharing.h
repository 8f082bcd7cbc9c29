/* From the options that say who this worker is, and where in the run, to the library's. */
#ifndef CLI_SHARING_H
#define CLI_SHARING_H

#include "args.h"

/* Reports what is wrong, or looks it. */
bool set_sharing(tfdsname_options *options, const arguments *args);

#endif
