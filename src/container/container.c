/* The tables of containers and compressions. No other code names one of their rows. */
#include "container/container.h"

#include "base/text.h"

extern const tn_container tn_tfrecord, tn_jsonl, tn_csv, tn_parquet, tn_array_record, tn_riegeli,
    tn_tar, tn_arrow, tn_mds, tn_litdata, tn_safetensors, tn_gguf, tn_zip, tn_distcp, tn_npy,
    tn_megatron, tn_megatron_index;

extern const tn_container tn_json_list, tn_plain_text, tn_llmc, tn_hdf5;

const tn_container *const tn_containers[] = {&tn_tfrecord,
                                             &tn_tar,
                                             &tn_parquet,
                                             &tn_array_record,
                                             &tn_riegeli,
                                             &tn_arrow,
                                             &tn_gguf,
                                             &tn_safetensors,
                                             &tn_zip,
                                             &tn_jsonl,
                                             &tn_csv,
                                             &tn_mds,
                                             &tn_litdata,
                                             &tn_distcp,
                                             &tn_npy,
                                             &tn_megatron,
                                             &tn_megatron_index,
                                             &tn_json_list,
                                             &tn_plain_text,
                                             &tn_llmc,
                                             &tn_hdf5,
                                             NULL};
const tn_codec *const tn_codecs[] = {&tn_gzip, &tn_zstd, &tn_xz, &tn_bzip2, &tn_zlib, NULL};

const tn_container *tn_container_of_weights(void)
{
    return &tn_zip;
}

const tn_container *tn_container_named(const char *name)
{
    for (const tn_container *const *row = tn_containers; *row; row++) {
        if (tn_equal((*row)->name, name) || g_strv_contains((*row)->extensions, name))
            return *row;
    }
    return NULL;
}
