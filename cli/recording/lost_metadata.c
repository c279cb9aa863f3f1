#include "cli/recording/lost_metadata.h"

#include "analysis/read/metadata.h"
#include "analysis/read/packets.h"
#include "cli/lttng/call.h"
#include "cli/lttng/daemon.h"
#include "cli/lttng/roster.h"
#include "cli/lttng/session.h"
#include "cli/process/preload.h"
#include "probes/provider.h"

#include <dlfcn.h>
#include <lttng/lttng-error.h>
#include <string.h>
#include <unistd.h>

enum {
    /* In the header of each packet of metadata, after the magic number. */
    UUID_OFFSET = 4,
};

static int load_provider(const void *path, GString *reply)
{
    g_string_printf(reply, "-%d-", getpid());
    return dlopen(path, RTLD_NOW) ? 0 : -LTTNG_ERR_UNK;
}

/* Records a process that loads the provider and emits nothing. */
static GString *make_metadata(const struct wh_buffers *buffers)
{
    g_autofree char *provider = wh_preload_path(WH_PROVIDER_FILE, NULL);
    g_autoptr(wh_folder) scratch = provider ? wh_folder_claim(NULL, NULL) : NULL;
    if (!scratch)
        return NULL;
    g_autofree char *name = wh_roster_new_name(getpid());
    struct wh_session_plan plan = {
        .name = name, .folder = scratch->ctf, .filter = "pid == 0", .buffers = *buffers};
    g_autoptr(GString) pid = g_string_new(NULL);
    bool made = wh_daemon_ensure(NULL) && wh_session_start(&plan, NULL);
    if (made) {
        made = wh_call("load the provider", load_provider, provider, pid, NULL);
        made &= wh_session_finish(name, false, 0, NULL);
    }

    GString *metadata = NULL;
    g_autoptr(GPtrArray) processes = wh_folder_list_processes(scratch);
    for (guint i = 0; made && !metadata && i < processes->len; i++) {
        g_autofree char *path = g_build_filename(processes->pdata[i], "metadata", NULL);
        g_autofree char *bytes = NULL;
        gsize length = 0;
        if (strstr(path + strlen(scratch->ctf), pid->str) &&
            g_file_get_contents(path, &bytes, &length, NULL) &&
            length > UUID_OFFSET + WH_UUID_BYTES)
            metadata = g_string_new_len(bytes, (gssize)length);
    }
    wh_folder_discard(scratch);
    return metadata;
}

/* False if the process left no events. */
static bool read_uuid(const char *process, uint8_t uuid[WH_UUID_BYTES])
{
    bool found = false;
    g_autoptr(GDir) files = g_dir_open(process, 0, NULL);
    for (const char *name; files && !found && (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(process, name, NULL);
        struct wh_stream_file *stream =
            g_str_has_prefix(name, WH_CHANNEL) ? wh_stream_file_scan(path) : NULL;
        if (!stream)
            continue;
        found = stream->has_events;
        memcpy(uuid, stream->uuid, WH_UUID_BYTES);
        wh_stream_file_free(stream);
    }
    return found;
}

static char *spell_uuid(const uint8_t *uuid)
{
    GString *text = g_string_new(NULL);
    for (int i = 0; i < WH_UUID_BYTES; i++)
        g_string_append_printf(text, "%s%02x", i % 2 == 0 && i >= 4 && i <= 10 ? "-" : "", uuid[i]);
    return g_string_free(text, false);
}

static void overwrite_all(GString *bytes, const void *old, const void *new, size_t length)
{
    const char *end = bytes->str + bytes->len;
    for (char *at = bytes->str; (at = memmem(at, (size_t)(end - at), old, length)); at += length)
        memcpy(at, new, length);
}

static void set_uuid(GString *metadata, const uint8_t *uuid)
{
    uint8_t old[WH_UUID_BYTES];
    memcpy(old, metadata->str + UUID_OFFSET, sizeof old);
    g_autofree char *old_text = spell_uuid(old);
    g_autofree char *new_text = spell_uuid(uuid);
    overwrite_all(metadata, old, uuid, sizeof old);
    overwrite_all(metadata, old_text, new_text, strlen(old_text));
}

void wh_restore_metadata(const struct wh_folder *folder, const struct wh_buffers *buffers)
{
    g_autoptr(GString) metadata = NULL;
    g_autoptr(GPtrArray) processes = wh_folder_list_processes(folder);
    for (guint i = 0; i < processes->len; i++) {
        g_autofree char *path = g_build_filename(processes->pdata[i], "metadata", NULL);
        uint8_t uuid[WH_UUID_BYTES];
        if (wh_metadata_check(path) == WH_METADATA_OURS || !read_uuid(processes->pdata[i], uuid))
            continue;
        if (!metadata)
            metadata = make_metadata(buffers);
        if (!metadata)
            return;
        set_uuid(metadata, uuid);
        g_file_set_contents(path, metadata->str, (gssize)metadata->len, NULL);
    }
}
