/* Who this worker is. Nothing is guessed: a wrong guess would train on the wrong data. */
#ifndef CLI_LAUNCHER_H
#define CLI_LAUNCHER_H

#include <glib.h>
#include <tfdsname/options.h>

/* Each of `texts` is I/N or a launcher's name. Reports what is wrong, or looks it. */
bool add_workers(tfdsname_options *options, const GPtrArray *texts);

#endif
