#include "commands/commands.h"
#include "io/input.h"
#include "io/records.h"

static void take(char *item, G_GNUC_UNUSED size_t length, void *data)
{
    const bool *camel = data;
    tfdsname_error *error = NULL;
    g_autofree char *name =
        (*camel ? tfdsname_name_to_camel : tfdsname_name_to_snake)(item, &error);
    if (name)
        out_path(name);
    report(error);
}

static void run(const arguments *args)
{
    int which = find_word(args->operands[0], (const char *const[]){"snake", "camel", NULL}, "case");
    if (which >= 0)
        for_each_item(args, 1, take, &(bool){which == 1});
}

const command case_command = {
    .name = "case",
    .group = GROUP_NAMES,
    .operands = "snake|camel [TEXT]...",
    .summary = "convert between ClassName and dataset_name",
    .details = "Converts names the way TFDS does. Without a TEXT, it reads one a line.",
    .examples = "tfdsname case snake Cifar10Corrupted\n"
                "tfdsname case camel web_corpus",
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .options = {OPT_END},
    .run = run,
};
