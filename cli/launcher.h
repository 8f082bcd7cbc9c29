/* Who this worker is. Nothing is guessed: a wrong guess would train on the wrong data. */
#ifndef CLI_LAUNCHER_H
#define CLI_LAUNCHER_H

#include <tfdsname/options.h>

/* `text` is I/N or a launcher's name. Reports what is wrong. */
bool add_worker(tfdsname_options *options, const char *text);

#endif
