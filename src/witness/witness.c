#include "witness/witness.h"

extern const tn_witness tn_data_dir_witness;

static const tn_witness *const witnesses[] = {&tn_data_dir_witness};

void tn_hear_witnesses(tn_scene *scene)
{
    for (size_t i = 0; i < G_N_ELEMENTS(witnesses); i++)
        witnesses[i]->hear(scene);
}
