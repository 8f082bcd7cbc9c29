/* The splits that Hugging Face's datasets infers for a config without data_files. */
#ifndef TN_CARD_INFERENCE_H
#define TN_CARD_INFERENCE_H

#include "card/card.h"

/* Gives the config's splits their patterns, by the `paths` from its data_dir. A split that only
 * the card's counts name stays without any. Fails with METADATA. */
bool tn_infer_splits(tn_card *card, tn_card_config *config, const GPtrArray *paths,
                     tfdsname_error **error);

#endif
