#include "base/extensions.h"

#include "base/text.h"

static const struct {
    unsigned roles;
    const char *extensions[10];
} table[] = {
    {TN_COMPRESSED | TN_MARKED, {"lz4", "lzma", "7z"}},
    {TN_COMPRESSED, {"br", "snappy"}},
    {TN_DATA | TN_TRAINER_STATE, {"h5", "hdf5"}},
    {TN_DATA | TN_TOKENS, {"npy"}},
    {TN_DATA | TN_MARKED | TN_TRAINER_STATE, {"pt", "pth", "ckpt"}},
    {TN_DATA | TN_MARKED, {"onnx"}},
    {TN_DATA | TN_WEIGHTS, {"safetensors", "gguf"}},
    {TN_DATA | TN_WEIGHTS | TN_TOKENS | TN_TRAINER_STATE, {"bin"}},
    {TN_TEMPORARY, {"aria2", "gstmp", "incomplete", "partial", "crdownload", "tmp"}},
    {TN_COMPANION, {"lock", "metadata", "crc", "md5", "sha1", "sha256", "sha512"}},
};

unsigned tn_extension_roles(const char *extension)
{
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        if (g_strv_contains(table[i].extensions, extension))
            return table[i].roles;
    }
    return 0;
}

unsigned tn_path_roles(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot ? tn_extension_roles(dot + 1) : 0;
}
