/* From a URL to rclone's name for it, and the environment that gives rclone the credentials. */
#include "rclone/rclone.h"

/* rclone reads any flag from its environment, and many would change what it lists or prints.
 * So only these pass: how to reach a store, and who is asking. */
static const char *const wanted[] = {
    "CONFIG",
    "PASSWORD_COMMAND",
    "CACHE_DIR",
    "S3_",
    "GCS_",
    "AZUREBLOB_",
    "CA_CERT",
    "CLIENT_",
    "NO_CHECK_CERTIFICATE",
    "BIND",
    "HTTP_PROXY",
    "DISABLE_HTTP",
    "HEADER",
    "USER_AGENT",
    "BWLIMIT",
    "TPSLIMIT",
    "CONTIMEOUT",
    "TIMEOUT",
    "LOW_LEVEL_RETRIES",
    "RETRIES",
};

/* rclone tries Azure's default credentials before any of these. */
static const char *const azure_credentials[] = {
    "KEY",     "SAS_URL", "CONNECTION_STRING", "USE_EMULATOR",
    "USE_MSI", "USE_AZ",  "CLIENT_ID",         "SERVICE_PRINCIPAL_FILE"};

/* Each applies to its scheme, or to all for NULL, unless the user has set it. A value that starts
 * with $ is that of a variable, if it is set; so the first row that has one wins. */
static const struct {
    const char *scheme;
    const char *name;
    const char *value;
} defaults[] = {
    {NULL, "RCLONE_ASK_PASSWORD", "false"},
    {NULL, "RCLONE_CONTIMEOUT", "5s"},
    {NULL, "RCLONE_TIMEOUT", "10s"},
    {NULL, "RCLONE_LOW_LEVEL_RETRIES", "2"},
    {NULL, "RCLONE_RETRIES", "1"},
    {"rclone://", "RCLONE_COPY_LINKS", "true"},
    {"s3://", "RCLONE_S3_ENV_AUTH", "true"},
    {"s3://", "RCLONE_S3_ENDPOINT", "$AWS_ENDPOINT_URL_S3"},
    {"s3://", "RCLONE_S3_ENDPOINT", "$AWS_ENDPOINT_URL"},
    {"s3://", "RCLONE_S3_REGION", "$AWS_REGION"},
    {"s3://", "RCLONE_S3_REGION", "$AWS_DEFAULT_REGION"},
    {"gs://", "RCLONE_GCS_ENV_AUTH", "true"},
    {"az://", "RCLONE_AZUREBLOB_ENV_AUTH", "true"},
    {"az://", "RCLONE_AZUREBLOB_ACCOUNT", "$AZURE_STORAGE_ACCOUNT"},
    {"az://", "RCLONE_AZUREBLOB_ACCOUNT", "$AZURE_STORAGE_ACCOUNT_NAME"},
    {"az://", "RCLONE_AZUREBLOB_KEY", "$AZURE_STORAGE_KEY"},
};

static char **environment_for(const char *url)
{
    char **environment = g_get_environ();
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++) {
        bool passes = !g_str_has_prefix(*name, "RCLONE_");
        for (size_t i = 0; !passes && i < G_N_ELEMENTS(wanted); i++)
            passes = g_str_has_prefix(*name + strlen("RCLONE_"), wanted[i]);
        if (!passes)
            environment = g_environ_unsetenv(environment, *name);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++) {
        const char *value =
            *defaults[i].value == '$' ? g_getenv(defaults[i].value + 1) : defaults[i].value;
        if (value && *value && (!defaults[i].scheme || g_str_has_prefix(url, defaults[i].scheme)))
            environment = g_environ_setenv(environment, defaults[i].name, value, FALSE);
    }
    if (g_str_has_prefix(url, "s3://"))
        environment = g_environ_setenv(
            environment, "RCLONE_S3_PROVIDER",
            g_environ_getenv(environment, "RCLONE_S3_ENDPOINT") ? "Other" : "AWS", FALSE);
    for (size_t i = 0; i < G_N_ELEMENTS(azure_credentials); i++) {
        g_autofree char *name = g_strconcat("RCLONE_AZUREBLOB_", azure_credentials[i], NULL);
        if (g_environ_getenv(environment, name) && !g_getenv("RCLONE_AZUREBLOB_ENV_AUTH"))
            environment = g_environ_unsetenv(environment, "RCLONE_AZUREBLOB_ENV_AUTH");
    }
    return environment;
}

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

bool rclone_place_init(rclone_place *place, const char *url, tfdsname_error **error)
{
    static const char *const backends[][2] = {
        {"s3://", ":s3:"}, {"gs://", ":gcs:"}, {"az://", ":azureblob:"}, {"rclone://", NULL}};
    size_t i = 0;
    while (i < G_N_ELEMENTS(backends) && !g_str_has_prefix(url, backends[i][0]))
        i++;
    if (i == G_N_ELEMENTS(backends))
        return refuse(error, "only s3://, gs://, az:// and rclone:// can be read",
                      "set it up with rclone config, and use rclone://REMOTE/path");
    const char *start = url + strlen(backends[i][0]);
    g_autofree char *first = g_strndup(start, strcspn(start, "/"));
    if (!*first)
        return refuse(error, "it names no bucket or remote", NULL);
    if (backends[i][1] && strchr(first, '@'))
        return refuse(error, "a URL can't carry credentials", "give them by the environment");
    /* rclone writes control characters as these symbols, so it would read another name. */
    if (g_regex_match_simple(
            "[\\x01-\\x1f\\x7f]|\\xe2\\x90[\\x80-\\xa1]|\\xe2\\x80\\x9b|\\xef\\xbc\\x8f", url,
            G_REGEX_RAW, 0))
        return refuse(
            error,
            "rclone can't be given a name with a control character, or with a symbol for one",
            NULL);
    if (!backends[i][1] && !is_remote_name(first))
        return refuse(error, "that is not the name of an rclone remote",
                      "rclone listremotes shows them");
    place->root = backends[i][1] ? g_strconcat(backends[i][1], first, "/", NULL)
                                 : g_strconcat(first, ":", NULL);
    place->path = start + strlen(first) + (start[strlen(first)] == '/');
    place->environment = environment_for(url);
    return true;
}

void rclone_place_clear(rclone_place *place)
{
    g_free(place->root);
    g_strfreev(place->environment);
}
