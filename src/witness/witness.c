#include "witness/witness.h"

extern const tn_witness tn_index_witness, tn_checksums_witness, tn_hub_cache_witness,
    tn_hub_download_witness, tn_data_dir_witness, tn_needs_witness, tn_model_witness,
    tn_distcp_witness;

static const tn_witness *const witnesses[] = {
    &tn_index_witness,    &tn_checksums_witness, &tn_hub_cache_witness, &tn_hub_download_witness,
    &tn_data_dir_witness, &tn_needs_witness,     &tn_model_witness,     &tn_distcp_witness};

void tn_hear_witnesses(tn_scene *scene)
{
    for (size_t i = 0; i < G_N_ELEMENTS(witnesses); i++) {
        if (scene->is_searched || witnesses[i]->reaches_down)
            witnesses[i]->hear(scene);
    }
}
