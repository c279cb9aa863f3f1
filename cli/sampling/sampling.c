#include "cli/sampling/sampling.h"

#include "analysis/read/kept_notices.h"
#include "cli/disk.h"
#include "cli/error.h"
#include "cli/sampling/ctf.h"
#include "cli/sampling/sampler.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

struct wh_sampling {
    GThread *thread; /* NULL once it has been joined */
    GMutex mutex;    /* for the three below */
    GCond change;
    bool is_on, wants_stop, wants_rotation;

    /* The rest is the thread's while that runs. */
    struct wh_sampler *sampler;
    struct wh_ctf_stream stream;
    char *ctf, *piece;
    int file;
    int failure; /* the errno of the first write that failed */
    unsigned chunks;
    gint64 next_step;
    struct wh_kept_notices kept;
    guint notices_kept;
};

static void take(void *context, const struct wh_envelope *envelope, const struct wh_event *event)
{
    wh_ctf_add(&((struct wh_sampling *)context)->stream, envelope, event);
}

static bool check(struct wh_sampling *sampling, bool worked)
{
    if (!worked && !sampling->failure)
        sampling->failure = errno ?: EIO;
    return worked;
}

static void open_chunk(struct wh_sampling *sampling)
{
    g_autofree char *metadata = g_build_filename(sampling->piece, "metadata", NULL);
    g_autofree char *stream = g_build_filename(sampling->piece, "whoheld_0", NULL);
    g_autofree char *text = wh_ctf_metadata(&sampling->stream);
    if (check(sampling, g_mkdir_with_parents(sampling->piece, 0770) == 0 &&
                            g_file_set_contents_full(metadata, text, -1, G_FILE_SET_CONTENTS_NONE,
                                                     0660, NULL)))
        sampling->file = open(stream, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0660);
    check(sampling, sampling->file >= 0);
}

static void close_chunk(struct wh_sampling *sampling)
{
    if (sampling->file >= 0)
        check(sampling, close(sampling->file) == 0);
    sampling->file = -1;
}

static void flush(struct wh_sampling *sampling)
{
    g_autoptr(GBytes) packet = wh_ctf_take_packet(&sampling->stream);
    if (packet && !sampling->failure)
        check(sampling, wh_write_all(sampling->file, g_bytes_get_data(packet, NULL),
                                     g_bytes_get_size(packet)));
}

static void keep_notices(struct wh_sampling *sampling)
{
    sampling->notices_kept = sampling->kept.notices->len;
    check(sampling, wh_kept_notices_write(&sampling->kept, sampling->ctf));
}

static void rotate(struct wh_sampling *sampling)
{
    close_chunk(sampling);
    g_autofree char *chunk =
        g_strdup_printf("%s/archives/outside-%u", sampling->ctf, sampling->chunks++);
    g_autofree char *from = g_build_filename(sampling->ctf, "ust", NULL);
    g_autofree char *to = g_build_filename(chunk, "ust", NULL);
    if (check(sampling, g_mkdir_with_parents(chunk, 0770) == 0 && rename(from, to) == 0))
        open_chunk(sampling);
    wh_sampler_repeat_all(sampling->sampler);
    flush(sampling);
}

/* Sleeps until the deadline, and rotates if that is asked for. False if it is to stop. */
static bool rest(struct wh_sampling *sampling, gint64 deadline)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sampling->mutex);
    do {
        if (sampling->wants_rotation) {
            rotate(sampling);
            sampling->wants_rotation = false;
            g_cond_broadcast(&sampling->change);
        }
    } while (!sampling->wants_stop &&
             g_cond_wait_until(&sampling->change, &sampling->mutex, deadline));
    return !sampling->wants_stop;
}

static void step(struct wh_sampling *sampling)
{
    sampling->next_step = wh_sampler_step(sampling->sampler);
    flush(sampling);
    if (sampling->kept.notices->len > sampling->notices_kept)
        keep_notices(sampling);
}

static void *run(void *argument)
{
    struct wh_sampling *sampling = argument;
    while (!sampling->failure && wh_sampler_is_on(sampling->sampler) &&
           rest(sampling, sampling->next_step))
        step(sampling);
    wh_sampler_finish(sampling->sampler);
    flush(sampling);
    close_chunk(sampling);
    sampling->kept.ended_ns = g_get_real_time() * 1000;
    keep_notices(sampling);

    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sampling->mutex);
    sampling->is_on = false;
    g_cond_broadcast(&sampling->change);
    return NULL;
}

static bool say_failure(const struct wh_sampling *sampling, GError **error)
{
    int cause = sampling->failure;
    return !cause ||
           wh_fail(error, cause == ENOSPC || cause == EDQUOT ? WH_CLI_NO_SPACE : WH_CLI_FAILED,
                   "cannot write the trace in %s: %s.", sampling->ctf, g_strerror(cause));
}

/* Signals are the caller's to take. */
static GThread *start_thread(struct wh_sampling *sampling, GError **error)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    GThread *thread = g_thread_try_new("sampler", run, sampling, error);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return thread;
}

struct wh_sampling *wh_sampling_start(pid_t root, const char *ctf, bool verbatim, GError **error)
{
    g_autoptr(wh_sampling) sampling = g_new0(struct wh_sampling, 1);
    g_mutex_init(&sampling->mutex);
    g_cond_init(&sampling->change);
    sampling->file = -1;
    sampling->ctf = g_strdup(ctf);
    sampling->piece = g_strdup_printf("%s/ust/pid/outside-%d", ctf, root);
    struct wh_sink sink = {take, sampling, wh_clock_offset()};
    wh_ctf_stream_init(&sampling->stream, sink.clock_offset_ns);
    sampling->sampler =
        wh_sampler_new(root, (struct wh_sampler_options){.verbatim = verbatim}, &sink, error);
    if (!sampling->sampler)
        return NULL;
    sampling->kept = (struct wh_kept_notices){g_get_real_time() * 1000,
                                              .notices = wh_sampler_notices(sampling->sampler)};
    open_chunk(sampling);
    keep_notices(sampling);
    step(sampling); /* so that whatever follows the start is in the trace */
    if (!say_failure(sampling, error))
        return NULL;
    sampling->is_on = true;
    sampling->thread = start_thread(sampling, error);
    return sampling->thread ? g_steal_pointer(&sampling) : NULL;
}

bool wh_sampling_is_on(struct wh_sampling *sampling)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sampling->mutex);
    return sampling->is_on;
}

void wh_sampling_rotate(struct wh_sampling *sampling)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sampling->mutex);
    sampling->wants_rotation = true;
    g_cond_broadcast(&sampling->change);
    while (sampling->wants_rotation && sampling->is_on)
        g_cond_wait(&sampling->change, &sampling->mutex);
}

bool wh_sampling_stop(struct wh_sampling *sampling, GError **error)
{
    g_mutex_lock(&sampling->mutex);
    sampling->wants_stop = true;
    g_cond_broadcast(&sampling->change);
    g_mutex_unlock(&sampling->mutex);
    if (sampling->thread)
        g_thread_join(g_steal_pointer(&sampling->thread));
    return say_failure(sampling, error);
}

void wh_sampling_free(struct wh_sampling *sampling)
{
    wh_sampling_stop(sampling, NULL);
    close_chunk(sampling);
    g_clear_pointer(&sampling->sampler, wh_sampler_free);
    wh_ctf_stream_clear(&sampling->stream);
    g_mutex_clear(&sampling->mutex);
    g_cond_clear(&sampling->change);
    g_free(sampling->ctf);
    g_free(sampling->piece);
    g_free(sampling);
}
