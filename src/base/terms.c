/* What each audience calls the options and operations that messages name. The words of a term have
 * the same conversions as its name. */
#include "base/text.h"
#include "base/wording.h"

/* The name; the words for C, for the command and for Python; and those of a mix's source. */
static const tn_user_term terms[] = {
    /* Look-up. */
    {"data_dir", {"tfdsname_options_add_data_dir()", "--data-dir", "data_dir="}, "'data_dir'"},
    {"data_dir %s",
     {"tfdsname_options_add_data_dir() with %s", "--data-dir %s", "%s as data_dir="},
     "%s as 'data_dir'"},
    {"given data_dir %s",
     {"the data dir %s of the options", "--data-dir %s", "the argument data_dir='%s'"},
     "the data dir %s"},
    {"data_dir DATA_DIR",
     {"DATA_DIR in tfdsname_options_add_data_dir()", "--data-dir DATA_DIR", "data_dir=DATA_DIR"},
     "DATA_DIR as 'data_dir'"},
    {"file_format",
     {"tfdsname_options_set_file_format()", "--file-format", "file_format="},
     "'file_format'"},
    {"file_format %s",
     {"tfdsname_options_set_file_format(options, \"%s\")", "--file-format %s", "file_format='%s'"},
     "\"file_format\": \"%s\""},
    {"manifest", {"tfdsname_options_set_manifest()", "--manifest", "manifest="}, "'manifest'"},
    {"manifest FILE",
     {"tfdsname_options_set_manifest()", "--manifest FILE", "manifest="},
     "'manifest'"},
    {"config", {"tfdsname_options_set_config()", "--config", "config="}, "'config'"},
    {"config NAME", {"tfdsname_options_set_config()", "--config NAME", "config="}, "'config'"},
    {"where", {"tfdsname_options_add_where()", "--where", "where="}, "'where'"},
    {"tokens", {"tfdsname_options_set_tokens()", "--tokens", "tokens="}, "'tokens'"},
    {"tokens N",
     {"the length of an example to tfdsname_options_set_tokens()", "--tokens N", "tokens="},
     "'tokens'"},
    {"dtype", {"a dtype", "--dtype", "dtype="}, "'dtype'"},
    {"dtype uint16",
     {"tfdsname_options_set_tokens(options, tokens, \"uint16\")", "--dtype uint16",
      "dtype='uint16'"},
     "\"dtype\": \"uint16\""},
    /* Sharing. */
    {"split %s", {"the expression \"%s\"", "--split %s", "split='%s'"}},
    {"worker", {"tfdsname_options_add_worker()", "--worker", "worker="}},
    {"worker I/N", {"an index and a count of your own", "--worker I/N", "worker=(index, count)"}},
    {"worker %s", {"the rank from %s", "--worker %s", "worker='%s'"}},
    {"node", {"tfdsname_options_set_node()", "--node", "node="}},
    {"node I/N",
     {"an index and a count to tfdsname_options_set_node()", "--node I/N", "node=(index, count)"}},
    {"node %s", {"TFDSNAME_NODE_IN_JOB from %s", "--node %s", "node='%s'"}},
    {"relative", {"tfdsname_options_set_relative()", "--relative", "relative=True"}},
    {"by files", {"TFDSNAME_BY_FILES", "--by files", "by='files'"}},
    {"drop_remainder",
     {"tfdsname_options_set_drop_remainder()", "--drop-remainder", "drop_remainder=True"}},
    {"shuffle", {"tfdsname_options_set_shuffle()", "--shuffle", "shuffle="}},
    {"resume", {"tfdsname_options_add_resume()", "--resume", "resume="}},
    {"batch", {"tfdsname_options_set_batch()", "--batch", "batch="}},
    {"pad", {"the pad of tfdsname_options_set_batch()", "--pad", "pad=True"}},
    /* Checking. */
    {"check", {"tfdsname_check()", "tfdsname check", "tfdsname.check()"}},
    {"deep", {"tfdsname_options_set_deep(options, true)", "--deep", "deep=True"}},
    {"quick", {"tfdsname_options_set_deep(options, false)", "--quick", "deep=False"}},
    /* Indexing. */
    {"index", {"tfdsname_index_write()", "tfdsname index", "tfdsname.index()"}},
    {"index %s", {"tfdsname_index_write() on %s", "tfdsname index %s", "tfdsname.index() on %s"}},
    {"index force",
     {"tfdsname_index_write() with TFDSNAME_INDEX_FORCE", "tfdsname index --force",
      "tfdsname.index(..., force=True)"}},
    {"index update",
     {"tfdsname_index_write() with TFDSNAME_INDEX_UPDATE", "tfdsname index --update",
      "tfdsname.index(..., update=True)"}},
    {"index splits",
     {"tfdsname_options_add_index_split() and tfdsname_index_write()",
      "tfdsname index --split NAME=PATTERN", "tfdsname.index(..., splits={NAME: PATTERN})"}},
    {"splits", {"tfdsname_options_add_index_split()", "--split", "splits="}},
    {"splits NAME=PATTERN",
     {"tfdsname_options_add_index_split()", "--split NAME=PATTERN", "splits={NAME: PATTERN}"}},
    {"give files",
     {"give their paths to tfdsname_dataset_open_files()",
      "pipe their paths to tfdsname index DIR --split train=-",
      "give their paths as a list to tfdsname.open_dataset()"}},
    {"force", {"TFDSNAME_INDEX_FORCE", "--force", "force=True"}},
    {"offsets", {"TFDSNAME_INDEX_OFFSETS", "--offsets", "offsets=True"}},
    {"no_offsets", {"TFDSNAME_INDEX_NO_OFFSETS", "--no-offsets", "offsets=False"}},
    {"update", {"TFDSNAME_INDEX_UPDATE", "--update", "update=True"}},
    /* The rest. Python has no function that undoes a rename. */
    {"list", {"tfdsname_catalog_new()", "tfdsname list", "tfdsname.list_datasets()"}},
    {"list DIR",
     {"tfdsname_catalog_new() of the directory", "tfdsname list DIR",
      "tfdsname.list_datasets(DIR)"}},
    {"list DATA_DIR",
     {"tfdsname_catalog_new() with that data dir", "tfdsname list --data-dir DATA_DIR",
      "tfdsname.list_datasets(data_dir=DATA_DIR)"}},
    {"prints", {"gives", "prints", "gives"}},
    {"expand", {"tfdsname_pattern_paths()", "tfdsname expand", "tfdsname.expand()"}},
    {"collapse", {"tfdsname_sets_pattern()", "tfdsname collapse", "tfdsname.collapse()"}},
    {"undo %s",
     {"tfdsname_rename_new_undo() and tfdsname_rename_apply() on %s", "tfdsname undo %s",
      "the command tfdsname undo %s"}},
    {"dir", {"TFDSNAME_FIELD_DIR", "--dir", "dir="}},
    {"as braces", {"TFDSNAME_AS_BRACES", "--as braces", "notation='braces'"}},
};

const tn_user_term *tn_user_term_named(const char *name, size_t length)
{
    for (size_t i = 0; i < G_N_ELEMENTS(terms); i++)
        if (strncmp(terms[i].name, name, length) == 0 && !terms[i].name[length])
            return &terms[i];
    return NULL;
}
