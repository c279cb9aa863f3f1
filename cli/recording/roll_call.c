#include "cli/recording/roll_call.h"

#include "analysis/model/each.h"
#include "cli/disk.h"
#include "cli/recording/pieces.h"
#include "outside/proc.h"
#include "probes/roll.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* A process that LTTng takes in at once has events in the trace by then. */
    OVERDUE_US = 4 * G_USEC_PER_SEC,
    GIVE_UP_US = 120 * G_USEC_PER_SEC,
    /* One that began this shortly before the recording stopped, and lives, was not missed. */
    LAST_MOMENT_US = G_USEC_PER_SEC / 2,
    /* Added to what `record` signs with, to tell that from any tracer's obstacles. */
    OWN_ABSENCES = 1000,
    /* The tracer's threads, and so its pieces, are named after this much of `process`. */
    TAG_MASK = 0xffff,
};

/* One process image on the roll. */
struct signature {
    char *name; /* of its files, less the obstacle */
    GPtrArray *files;
    uint32_t pid, process;
    unsigned absence;
    bool by_census; /* `record` signed for it, and knows only its pid */
    gint64 signed_at;
};

static void free_signature(void *pointer)
{
    struct signature *signature = pointer;
    g_free(signature->name);
    g_ptr_array_unref(signature->files);
    g_free(signature);
}

static GHashTable *new_table(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

bool wh_roll_open(struct wh_roll *roll, uint64_t run, pid_t family, GError **error)
{
    const mode_t mode = 01733;
    /* A second recording of the same process has a roll that only the census fills. */
    struct wh_proc root;
    if (family && wh_proc_read(family, &root))
        wh_scratch_make(&roll->folder,
                        g_strdup_printf(WH_FAMILY_ROLL_FOLDER, (uint32_t)family, root.start), mode,
                        NULL);
    if (!roll->folder.path &&
        !wh_scratch_make(&roll->folder, g_strdup_printf(WH_ROLL_FOLDER, run), mode, error))
        return false;
    roll->signers = g_hash_table_new(NULL, NULL);
    roll->present = new_table(g_free);
    return true;
}

void wh_roll_sign(const struct wh_roll *roll, pid_t pid, unsigned absence)
{
    g_autofree char *name =
        g_strdup_printf(WH_ROLL_ENTRY, (uint32_t)pid, 0, absence + OWN_ABSENCES);
    if (roll->folder.path)
        mknodat(roll->folder.descriptor, name, S_IFREG | S_IRUSR, 0);
}

static unsigned absence_of(guint64 number)
{
    if (number >= OWN_ABSENCES && number < OWN_ABSENCES + WH_ABSENCES)
        return (unsigned)number - OWN_ABSENCES;
    return (unsigned)MIN(number, WH_ABSENT_FOR_UNKNOWN_OBSTACLE);
}

static bool add_file(GHashTable *signatures, int folder, const char *file)
{
    g_auto(GStrv) parts = g_strsplit(file, "-", 0);
    guint64 pid = 0;
    guint64 process = 0;
    guint64 obstacle = 0;
    struct stat status;
    if (g_strv_length(parts) != 3 ||
        !g_ascii_string_to_unsigned(parts[0], 10, 1, G_MAXINT, &pid, NULL) ||
        !g_ascii_string_to_unsigned(parts[1], 16, 0, UINT32_MAX, &process, NULL) ||
        !g_ascii_string_to_unsigned(parts[2], 10, 0, UINT32_MAX, &obstacle, NULL) ||
        fstatat(folder, file, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode))
        return false;
    g_autofree char *name = g_strjoin("-", parts[0], parts[1], NULL);
    struct signature *signature = g_hash_table_lookup(signatures, name);
    if (!signature) {
        signature = g_new(struct signature, 1);
        *signature = (struct signature){.name = g_steal_pointer(&name),
                                        .files = g_ptr_array_new_with_free_func(g_free),
                                        .pid = (uint32_t)pid,
                                        .process = (uint32_t)process,
                                        .by_census = obstacle >= OWN_ABSENCES,
                                        .signed_at = wh_modified_at(&status)};
        g_hash_table_insert(signatures, g_strdup(signature->name), signature);
    }
    g_ptr_array_add(signature->files, g_strdup(file));
    signature->absence = MAX(signature->absence, absence_of(obstacle));
    return true;
}

static GHashTable *read_signatures(const struct wh_scratch *folder)
{
    GHashTable *signatures = new_table(free_signature);
    g_autoptr(GDir) listing = g_dir_open(folder->path, 0, NULL);
    for (const char *file; listing && (file = g_dir_read_name(listing));) {
        if (!add_file(signatures, folder->descriptor, file))
            unlinkat(folder->descriptor, file, 0);
    }
    return signatures;
}

/*
 * A piece's name has the tag and the pid, and each can fail to match: the pid in another pid
 * namespace, and the tag if the program loaded LTTng itself, or if `record` signed.
 */
static GHashTable *index_signatures(GHashTable *signatures)
{
    GHashTable *index = new_table(NULL);
    WH_EACH_VALUE (struct signature, signature, signatures) {
        unsigned tag = signature->process & TAG_MASK;
        g_hash_table_insert(index, g_strdup_printf("%u", signature->pid), signature);
        if (!signature->process)
            continue;
        g_hash_table_insert(index, g_strdup_printf("whoheld%04x-%u", tag, signature->pid),
                            signature);
        g_hash_table_insert(index, g_strdup_printf("whoheld%04x", tag), signature);
    }
    return index;
}

static const struct signature *signature_for(const struct wh_piece *piece, GHashTable *index)
{
    g_auto(GStrv) parts = g_strsplit(piece->process, "-", 0);
    guint count = g_strv_length(parts);
    if (count < 4)
        return NULL;
    const char *pid = parts[count - 3];
    const struct signature *by_pid = g_hash_table_lookup(index, pid);
    if (!g_str_has_prefix(parts[0], "whoheld") || (by_pid && by_pid->by_census))
        return by_pid;
    /* A tracer that starts again adds a number. */
    const char *tag = g_strdelimit(parts[0], ".", '\0');
    g_autofree char *both = g_strjoin("-", tag, pid, NULL);
    return g_hash_table_lookup(index, both) ?: g_hash_table_lookup(index, tag);
}

/* Forgets those whose pieces are all gone, so that the table stays as bounded as the trace. */
static void find_present(struct wh_roll *roll, const char *ctf, GHashTable *signatures)
{
    g_autoptr(GHashTable) index = index_signatures(signatures);
    g_autoptr(GHashTable) before = roll->present;
    roll->present = new_table(g_free);
    g_autoptr(GPtrArray) pieces = wh_pieces_list(ctf);
    WH_EACH (struct wh_piece, piece, pieces) {
        if (g_hash_table_contains(roll->present, piece->process))
            continue;
        const char *name = g_hash_table_lookup(before, piece->process);
        const struct signature *signature = name ? NULL : signature_for(piece, index);
        if (signature && wh_piece_has_events(piece))
            name = signature->name;
        if (name)
            g_hash_table_insert(roll->present, g_strdup(piece->process), g_strdup(name));
    }
}

static void strike_off(const struct wh_roll *roll, const struct signature *signature)
{
    WH_EACH (char, file, signature->files)
        unlinkat(roll->folder.descriptor, file, 0);
}

static gboolean has_ended(void *pid, void *value G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    return !wh_proc_read(GPOINTER_TO_INT(pid), &(struct wh_proc){0});
}

/* What a tracer says of its process takes the place of what the census saw. */
static void drop_repeats(struct wh_roll *roll, GHashTable *signatures)
{
    g_autoptr(GPtrArray) seen = g_ptr_array_new();
    WH_EACH_VALUE (struct signature, signature, signatures) {
        if (signature->by_census)
            g_ptr_array_add(seen, signature);
        else
            g_hash_table_add(roll->signers, GINT_TO_POINTER(signature->pid));
    }
    WH_EACH (struct signature, signature, seen) {
        if (g_hash_table_contains(roll->signers, GINT_TO_POINTER(signature->pid)) &&
            signature->absence != WH_ABSENT_NOT_PRELOADED) {
            strike_off(roll, signature);
            g_hash_table_remove(signatures, signature->name);
        }
    }
    g_hash_table_foreach_remove(roll->signers, has_ended, NULL);
}

static bool came_too_late(const struct signature *signature, gint64 stopped)
{
    struct wh_proc proc;
    return !signature->absence &&
           (signature->signed_at > stopped || (signature->signed_at > stopped - LAST_MOMENT_US &&
                                               wh_proc_read((pid_t)signature->pid, &proc)));
}

void wh_roll_call(struct wh_roll *roll, const char *ctf, gint64 stopped,
                  struct wh_absences *absences)
{
    memset(absences->explained, 0, sizeof absences->explained);
    absences->awaited = 0;
    g_autoptr(GHashTable) signatures = read_signatures(&roll->folder);
    drop_repeats(roll, signatures);
    if (ctf && g_hash_table_size(signatures))
        find_present(roll, ctf, signatures);
    WH_EACH_VALUE (char, name, roll->present) {
        const struct signature *signature = g_hash_table_lookup(signatures, name);
        if (signature)
            strike_off(roll, signature);
        g_hash_table_remove(signatures, name);
    }

    gint64 now = g_get_real_time();
    WH_EACH_VALUE (struct signature, signature, signatures) {
        if ((!ctf && !signature->absence) || (stopped && came_too_late(signature, stopped))) {
            strike_off(roll, signature);
        } else if (stopped || now - signature->signed_at > GIVE_UP_US) {
            absences->settled[signature->absence]++;
            strike_off(roll, signature);
        } else if (signature->absence) {
            absences->explained[signature->absence]++;
        } else if (now - signature->signed_at > OVERDUE_US) {
            absences->awaited++;
        }
    }
}

void wh_roll_close(struct wh_roll *roll)
{
    wh_scratch_remove(&roll->folder);
    g_clear_pointer(&roll->present, g_hash_table_unref);
    g_clear_pointer(&roll->signers, g_hash_table_unref);
}
