#include "rclone/azure.h"

#include <glib.h>

#define SETTING "RCLONE_AZUREBLOB_"
#define CONNECTION "AZURE_STORAGE_CONNECTION_STRING"

/* Each may be NULL. */
typedef struct {
    char *account;
    char *endpoint; /* unless it is the account's usual one */
    char *key;
    char *token;
    bool is_emulator;
} identity;

static void identity_clear(identity *who)
{
    g_free(who->account);
    g_free(who->endpoint);
    g_free(who->key);
    g_free(who->token);
    *who = (identity){0};
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(identity, identity_clear)

static char *variable(const char *name, const char *or_else)
{
    const char *value = g_getenv(name);
    if ((!value || !*value) && or_else)
        value = g_getenv(or_else);
    return value && *value ? g_strdup(value) : NULL;
}

static char *field(char **fields, const char *name)
{
    size_t length = strlen(name);
    for (; *fields; fields++) {
        const char *text = g_strstrip(*fields);
        if (g_ascii_strncasecmp(text, name, length) == 0 && text[length] == '=' && text[length + 1])
            return g_strdup(text + length + 1);
    }
    return NULL;
}

static char *usual_endpoint(const char *account)
{
    return g_strdup_printf("https://%s.blob.core.windows.net", account);
}

/* rclone 1.60 takes no connection string, so it is taken apart. */
static identity parse_connection(const char *text)
{
    g_auto(GStrv) fields = g_strsplit(text, ";", -1);
    g_autofree char *emulator = field(fields, "UseDevelopmentStorage");
    g_autofree char *protocol = field(fields, "DefaultEndpointsProtocol");
    g_autofree char *suffix = field(fields, "EndpointSuffix");
    identity who = {field(fields, "AccountName"), field(fields, "BlobEndpoint"),
                    field(fields, "AccountKey"), field(fields, "SharedAccessSignature"),
                    emulator && g_ascii_strcasecmp(emulator, "true") == 0};
    if (!who.endpoint && who.account)
        who.endpoint = g_strdup_printf("%s://%s.blob.%s", protocol ? protocol : "https",
                                       who.account, suffix ? suffix : "core.windows.net");
    if (who.endpoint && g_str_has_suffix(who.endpoint, "/"))
        who.endpoint[strlen(who.endpoint) - 1] = '\0';
    g_autofree char *usual = who.account ? usual_endpoint(who.account) : NULL;
    if (g_strcmp0(who.endpoint, usual) == 0)
        g_clear_pointer(&who.endpoint, g_free);
    return who;
}

/* Whether a name, a URL or a connection string is about this account. */
static bool mentions(const char *text, const char *account)
{
    g_autofree char *pattern = g_strdup_printf("(^|/|AccountName=)%s($|[./;?])", account);
    return text && g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static bool refuse(tfdsname_error **error, const char *name, const char *what)
{
    g_autofree char *message = g_strconcat(name, " ", what, NULL);
    *error = tfdsname_error_new(TFDSNAME_ERROR_IO, message, "see tfdsname-remote(7)");
    return false;
}

/* What is meant for another account than the URL's is passed over. */
static bool find_identity(identity *who, const char *account, tfdsname_error **error)
{
    g_autofree char *connection = variable(CONNECTION, NULL);
    if (connection) {
        *who = parse_connection(connection);
        if (!who->is_emulator && !who->account && (who->key || !who->endpoint))
            return refuse(error, CONNECTION, "has no AccountName");
        if (!account || mentions(who->account ? who->account : who->endpoint, account))
            return true;
        identity_clear(who);
    }
    who->account = variable("AZURE_STORAGE_ACCOUNT", "AZURE_STORAGE_ACCOUNT_NAME");
    if (!account || !who->account || strcmp(who->account, account) == 0) {
        who->key = variable("AZURE_STORAGE_KEY", "AZURE_STORAGE_ACCOUNT_KEY");
        who->token = variable("AZURE_STORAGE_SAS_TOKEN", NULL);
    }
    return true;
}

/* rclone would read what its own settings name, whatever the URL says. */
static bool check_settings(char **environment, const char *account, tfdsname_error **error)
{
    static const char *const names[] = {SETTING "ACCOUNT", SETTING "SAS_URL",
                                        SETTING "CONNECTION_STRING", SETTING "ENDPOINT"};
    for (size_t i = 0; account && i < G_N_ELEMENTS(names); i++) {
        const char *value = g_environ_getenv(environment, names[i]);
        if (value && *value && !mentions(value, account))
            return refuse(error, names[i], "is not for the account that the URL names");
    }
    return true;
}

static bool has_own_credentials(char **environment)
{
    static const char *const names[] = {SETTING "KEY",
                                        SETTING "SAS_URL",
                                        SETTING "CONNECTION_STRING",
                                        SETTING "USE_EMULATOR",
                                        SETTING "USE_MSI",
                                        SETTING "USE_AZ",
                                        SETTING "CLIENT_ID",
                                        SETTING "SERVICE_PRINCIPAL_FILE"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_environ_getenv(environment, names[i]))
            return true;
    }
    return false;
}

static void offer(char ***environment, const char *name, const char *value)
{
    if (value)
        *environment = g_environ_setenv(*environment, name, value, FALSE);
}

/* A SAS URL without a token is the one way to be anonymous that every version of rclone has. */
static bool offer_url(char ***environment, const char *container, const char *token,
                      tfdsname_error **error)
{
    const char *account = g_environ_getenv(*environment, SETTING "ACCOUNT");
    const char *endpoint = g_environ_getenv(*environment, SETTING "ENDPOINT");
    bool is_whole = endpoint && strstr(endpoint, "://");
    if (!account && !is_whole)
        return refuse(error, "AZURE_STORAGE_ACCOUNT", "is not set, and the URL names no account");
    /* For rclone 1.60, the endpoint is what follows the account in the host's name. */
    g_autofree char *server = is_whole   ? g_strdup(endpoint)
                              : endpoint ? g_strdup_printf("https://%s.%s", account, endpoint)
                                         : usual_endpoint(account);
    g_autofree char *url =
        g_strconcat(server, g_str_has_suffix(server, "/") ? "" : "/", container, token ? "?" : NULL,
                    token ? token + (*token == '?') : NULL, NULL);
    offer(environment, SETTING "SAS_URL", url);
    return true;
}

bool tn_add_azure_settings(char ***environment, const char *account, const char *container,
                           bool anonymous, tfdsname_error **error)
{
    g_auto(identity) who = {0};
    if (!check_settings(*environment, account, error) || !find_identity(&who, account, error))
        return false;
    offer(environment, SETTING "ACCOUNT", account ? account : who.account);
    if (has_own_credentials(*environment))
        return true;
    offer(environment, SETTING "ENDPOINT", who.endpoint);
    if (who.is_emulator)
        offer(environment, SETTING "USE_EMULATOR", "true");
    else if (anonymous || (who.token && !who.key))
        return offer_url(environment, container, anonymous ? NULL : who.token, error);
    else if (who.key)
        offer(environment, SETTING "KEY", who.key);
    else /* rclone would try these default credentials before any others */
        offer(environment, SETTING "ENV_AUTH", "true");
    return true;
}
