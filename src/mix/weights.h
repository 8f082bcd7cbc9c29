/* From the weights that a description gives to the smallest whole numbers in the same ratio. */
#ifndef TN_MIX_WEIGHTS_H
#define TN_MIX_WEIGHTS_H

#include "base/json.h"
#include "mix/turns.h"

typedef unsigned __int128 tn_wide;

/* A weight in billionths. `what` names it in a failure, which is METADATA. */
bool tn_read_weight(const tn_json *value, const char *what, tn_wide *weight,
                    tfdsname_error **error);

/* Sets a phase's weights from one for each source. `what` names them all. */
bool tn_scale_weights(tn_phase *phase, const tn_wide *weights, size_t count, const char *what,
                      tfdsname_error **error);

tn_wide tn_gcd(tn_wide a, tn_wide b);

#endif
