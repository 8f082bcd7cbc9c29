/* An index that gives no dataset here: it has no splits, or lies above what is being checked. */
#include "layout/index.h"

#include "base/path.h"
#include "witness/scene.h"

static void hear_one(tn_scene *scene, const char *name)
{
    g_autofree char *real = tn_path_join(scene->real, name);
    if (g_hash_table_contains(scene->heard, real) || tn_scene_kind(scene, name) == TN_ABSENT)
        return;
    g_autofree char *path = tn_path_join(scene->dir, name);
    tfdsname_error *cause = NULL;
    g_autoptr(tfdsname_dataset) index = tn_index_load(scene->store, scene->dir, path, &cause);
    if (!index) {
        tn_scene_find(scene, tn_finding_unusable(path, cause));
        return;
    }
    const tn_testimony by = {path, TN_NEEDED, .is_manifest = true, .is_index = true};
    for (size_t i = 0; i < index->split_count; i++)
        tn_tell_split(scene, by, &index->splits[i]);
    tn_tell_split(scene, by, &index->others);
    tn_shard offsets = tn_offsets_as_shard(index);
    if (offsets.form.path)
        scene->tell(scene, by, &offsets);
}

static void hear(tn_scene *scene)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tn_index_names); i++)
        hear_one(scene, tn_index_names[i]);
}

const tn_witness tn_index_witness = {.hear = hear, .reaches_down = true};
