/* Running rclone. It gets an argument vector and never a shell, and secrets only by its
 * environment. Arrays of words end in NULL. */
#ifndef TN_RCLONE_CHILD_H
#define TN_RCLONE_CHILD_H

#include "rclone/place.h"

typedef struct {
    GPid pid; /* 0 if there is none */
    int output;
    int log;
    int lifeline; /* the kernel kills the child when this is closed */
} tn_rclone_child;

/* `input` is the text of its standard input. The child may outlive the calling thread. */
bool tn_rclone_start(tn_rclone_child *child, char **environment, const char *const *words,
                     const char *input, tfdsname_error **error);

/* Waits that long for the end of a child that prints nothing. */
bool tn_rclone_has_ended(const tn_rclone_child *child, int milliseconds);

/* Kills it if it still runs. */
void tn_rclone_stop(tn_rclone_child *child);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_rclone_child, tn_rclone_stop)

/* Runs it to its end, and adds what it prints to `output`. A failure is TRANSIENT or IO, with its
 * last words as the cause. Then `is_absent`, unless NULL, says whether it found no directory. */
bool tn_rclone_run(const tn_rclone_place *place, const char *const *words, const char *input,
                   GString *output, bool *is_absent, tfdsname_error **error);

#endif
