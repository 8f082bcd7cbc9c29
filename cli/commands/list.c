#include "commands/commands.h"
#include "io/records.h"
#include "setup.h"

/* Those from FILE_FORMAT on need the metadata. */
enum { REFERENCE, NAME, CONFIG, VERSION, DIRECTORY, FILE_FORMAT, SHARDS, EXAMPLES, BYTES };
static const char *const fields[] = {"reference",   "name",   "config",   "version", "dir",
                                     "file_format", "shards", "examples", "bytes",   NULL};

typedef struct {
    const tfdsname_catalog *catalog;
    size_t i;
} row;

static value get_field(const void *record, field which, G_GNUC_UNUSED GString *scratch)
{
    const row *r = record;
    if (which.id == REFERENCE)
        return text_value(tfdsname_catalog_reference(r->catalog, r->i));
    if (which.id == DIRECTORY)
        return text_value(tfdsname_catalog_dir(r->catalog, r->i));
    if (which.id < DIRECTORY)
        return text_value(
            tfdsname_catalog_get(r->catalog, r->i, TFDSNAME_PART_NAME + which.id - NAME));
    const tfdsname_dataset *dataset = tfdsname_catalog_dataset(r->catalog, r->i);
    if (!dataset || which.id == FILE_FORMAT)
        return text_value(dataset ? tfdsname_dataset_file_format(dataset) : NULL);
    if (which.id == BYTES)
        return number_value(VALUE_SIZE, tfdsname_dataset_bytes(dataset, TFDSNAME_ALL_SPLITS));
    return number_value(VALUE_COUNT,
                        (which.id == SHARDS ? tfdsname_dataset_shards : tfdsname_dataset_examples)(
                            dataset, TFDSNAME_ALL_SPLITS));
}

static void run(const arguments *args)
{
    bool several = given(args, OPT_DATA_DIR) && args->values[OPT_DATA_DIR]->len > 1;
    g_auto(printer) records = {0};
    g_autoptr(tfdsname_options) options = options_from(args);
    if (!options ||
        (for_scripts(args) && !printer_init(&records, args, get_field, "reference", true)))
        return;
    bool needs_metadata = !for_scripts(args) || printer_needs(&records, FILE_FORMAT);
    tfdsname_error *error = NULL;
    tfdsname_catalog *catalog = tfdsname_catalog_new(
        args->operands[0], needs_metadata ? TFDSNAME_CATALOG_METADATA : 0, options, &error);
    if (!catalog) {
        report(error);
        return;
    }
    /* The reference of a directory's config is its path. */
    bool are_configs =
        tfdsname_catalog_count(catalog) &&
        g_str_equal(tfdsname_catalog_reference(catalog, 0), tfdsname_catalog_dir(catalog, 0));
    if (!for_scripts(args))
        printer_init(&records, args, get_field,
                     are_configs ? "config,file_format,shards,examples,bytes"
                     : several   ? "reference,file_format,shards,examples,bytes,dir"
                                 : "reference,file_format,shards,examples,bytes",
                     true);
    for (size_t i = 0; i < tfdsname_catalog_count(catalog); i++)
        print_record(&records, &(row){catalog, i});
    printer_finish(&records);
    report_all(tfdsname_catalog_warnings(catalog));
    tfdsname_catalog_free(catalog);
}

const command list_command = {
    .name = "list",
    .group = GROUP_FINDING,
    .operands = "[REFERENCE | NAMESPACE: | DIR]",
    .summary = "list the datasets in the data dir, or a directory's configs",
    .details = "Lists all datasets, or those that agree with the parts of REFERENCE.\n"
               "For the directory of a Hugging Face repository, lists its configs.",
    .examples = "tfdsname list\n"
                "tfdsname list 'digits:1.*.*' --get version,examples",
    .most_operands = 1,
    .takes_datasets = true,
    .options = {OPT_DATA_DIR, OPT_NAMESPACE, OPT_ANONYMOUS, OPT_JSON, OPT_GET},
    .fields = fields,
    .run = run,
};
