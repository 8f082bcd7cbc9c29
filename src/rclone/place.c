/* From a URL to rclone's name for it. */
#include "rclone/place.h"

#include "rclone/aws.h"
#include "rclone/azure.h"
#include "rclone/environment.h"

static const struct {
    const char *scheme;
    tn_rclone_backend store;
} schemes[] = {
    {"s3://", TN_BACKEND_S3},       {"s3a://", TN_BACKEND_S3},       {"s3n://", TN_BACKEND_S3},
    {"gs://", TN_BACKEND_GCS},      {"gcs://", TN_BACKEND_GCS},      {"az://", TN_BACKEND_AZURE},
    {"abfs://", TN_BACKEND_AZURE},  {"abfss://", TN_BACKEND_AZURE},  {"wasb://", TN_BACKEND_AZURE},
    {"wasbs://", TN_BACKEND_AZURE}, {"rclone://", TN_BACKEND_NAMED},
};

static const char *const backends[] = {
    [TN_BACKEND_S3] = ":s3:", [TN_BACKEND_GCS] = ":gcs:", [TN_BACKEND_AZURE] = ":azureblob:"};

/* The first that fits a URL of another scheme says what to type. */
static const char *const hints[][2] = {
    {"^file://", "leave out file://, and give the path alone"},
    {"^https?://[^/]*\\.(blob|dfs)\\.core\\.windows\\.net\\b", "write az:// in place of https://"},
    {"^https?://([^/]*\\.)?storage\\.(googleapis|cloud\\.google)\\.com\\b", "use gs://BUCKET/path"},
    {"^https?://([^/]*\\.)?s3[.-][^/]*amazonaws\\.com\\b", "use s3://BUCKET/path"},
    {"", "set it up with rclone config, and use rclone://REMOTE/path"},
};

static bool refuse(tfdsname_error **error, const char *message, const char *hint)
{
    *error = tfdsname_error_new(TFDSNAME_ERROR_IO, message, hint);
    return false;
}

/* Anything else could be read as options of a backend, or as a local path. */
static bool is_remote_name(const char *name)
{
    for (const char *at = name; *at; at++) {
        if ((guchar)*at < 0x80 && !g_ascii_isalnum(*at) && !strchr("_-.+@ ", *at))
            return false;
    }
    return *name != '-' && *name != ' ';
}

static bool fits(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static bool refuse_scheme(const char *url, tfdsname_error **error)
{
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(hints) && !fits(hints[i][0], url))
        i++;
    return refuse(error, "only s3://, gs://, az:// and rclone:// can be read", hints[i][1]);
}

/* Moves past one component and its slash. */
static char *take_component(const char **at)
{
    char *component = g_strndup(*at, strcspn(*at, "/"));
    *at += strlen(component);
    *at += **at == '/';
    return component;
}

/* `bucket` starts as the URL's first component, which may be CONTAINER@HOST, or a HOST that the
 * container follows. No container has a dot in its name. */
static bool find_container(tn_rclone_place *place, char **bucket, char **account,
                           tfdsname_error **error)
{
    if (!strpbrk(*bucket, "@."))
        return true;
    g_autofree char *first = *bucket;
    const char *at = strchr(first, '@');
    const char *host = at ? at + 1 : first;
    *bucket = at ? g_strndup(first, (size_t)(at - first)) : take_component(&place->path);
    *account = g_strndup(host, strcspn(host, "."));
    return fits("^[a-z0-9]+(\\.(blob|dfs)\\.core\\.windows\\.net)?$", host) ||
           refuse(error, "its host is not ACCOUNT.blob.core.windows.net",
                  "use az://CONTAINER/path, and name the server by the BlobEndpoint of "
                  "AZURE_STORAGE_CONNECTION_STRING");
}

bool tn_rclone_place_init(tn_rclone_place *place, const char *url, bool anonymous,
                          tfdsname_error **error)
{
    size_t i = 0;
    while (i < G_N_ELEMENTS(schemes) && !g_str_has_prefix(url, schemes[i].scheme))
        i++;
    if (i == G_N_ELEMENTS(schemes))
        return refuse_scheme(url, error);
    tn_rclone_backend store = schemes[i].store;
    place->path = url + strlen(schemes[i].scheme);
    g_autofree char *bucket = take_component(&place->path);
    g_autofree char *account = NULL;
    if (store == TN_BACKEND_AZURE ? fits(":.*@", bucket) || fits("\\?(.*&)?sig=", url)
                                  : store != TN_BACKEND_NAMED && strchr(bucket, '@'))
        return refuse(error, "a URL can't carry credentials",
                      store == TN_BACKEND_AZURE ? "set AZURE_STORAGE_SAS_TOKEN or AZURE_STORAGE_KEY"
                                                : "give them by the environment");
    if (store == TN_BACKEND_AZURE && !find_container(place, &bucket, &account, error))
        return false;
    if (!*bucket)
        return refuse(error, account ? "it names no container" : "it names no bucket or remote",
                      NULL);
    /* rclone writes control characters as these symbols, so it would read another name. */
    if (fits("[\\x01-\\x1f\\x7f]|\\xe2\\x90[\\x80-\\xa1]|\\xe2\\x80\\x9b|\\xef\\xbc\\x8f", url))
        return refuse(
            error,
            "rclone can't be given a name with a control character, or with a symbol for one",
            NULL);
    if (store == TN_BACKEND_NAMED && !is_remote_name(bucket))
        return refuse(error, "that is not the name of an rclone remote",
                      "rclone listremotes shows them");
    if (store == TN_BACKEND_NAMED) {
        bool is_absolute = *place->path == '/';
        place->root = g_strconcat(bucket, is_absolute ? ":/" : ":", NULL);
        place->path += is_absolute;
    } else {
        place->root = g_strconcat(backends[store], bucket, "/", NULL);
    }
    place->environment = tn_rclone_environment(store, anonymous && store != TN_BACKEND_NAMED);
    if (store == TN_BACKEND_S3)
        return tn_add_aws_settings(&place->environment, anonymous, error);
    return store != TN_BACKEND_AZURE ||
           tn_add_azure_settings(&place->environment, account, bucket, anonymous, error);
}

void tn_rclone_place_clear(tn_rclone_place *place)
{
    g_free(place->root);
    g_strfreev(place->environment);
}
