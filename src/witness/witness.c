#include "witness/witness.h"

extern const tn_witness tn_index_witness, tn_checksums_witness, tn_hub_cache_witness,
    tn_hub_download_witness, tn_data_dir_witness, tn_needs_witness, tn_model_witness,
    tn_spark_witness, tn_open_lm_witness, tn_parquet_summary_witness, tn_hadoop_witness,
    tn_distcp_witness;

static const tn_witness *const witnesses[] = {
    &tn_index_witness,        &tn_checksums_witness,       &tn_hub_cache_witness,
    &tn_hub_download_witness, &tn_data_dir_witness,        &tn_needs_witness,
    &tn_model_witness,        &tn_distcp_witness,          &tn_spark_witness,
    &tn_open_lm_witness,      &tn_parquet_summary_witness, &tn_hadoop_witness};

void tn_run_witnesses(tn_inspection *inspection)
{
    for (size_t i = 0; i < G_N_ELEMENTS(witnesses); i++) {
        if (inspection->is_searched || witnesses[i]->applies_below)
            witnesses[i]->collect(inspection);
    }
}
