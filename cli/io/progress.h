/* A progress bar on standard error, if that is a terminal. */
#ifndef CLI_IO_PROGRESS_H
#define CLI_IO_PROGRESS_H

#include <tfdsname/check.h>

void progress_start(tfdsname_options *options);

/* Wipes the bar. */
void progress_end(void);

#endif
