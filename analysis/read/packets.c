#include "analysis/read/packets.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

/* LTTng-UST's packet header and context, as far as it is alike on every architecture. */
struct header {
    uint32_t magic;
    uint8_t uuid[WH_UUID_BYTES];
    uint32_t stream_class;
    uint64_t stream_instance;
    uint64_t begin_ns, end_ns;
    uint64_t content_bits, packet_bits;
    uint64_t number;
};

static const uint32_t MAGIC = 0xc1fc1fc1;

enum {
    /* With the count of discarded events and the CPU, which follow. No event is under 8 bytes. */
    HEADER_BYTES = sizeof(struct header) + sizeof(uint64_t) + sizeof(uint32_t),
    PACKET_ALIGNMENT = 4096,
};

struct packet_walk {
    int descriptor;
    uint64_t size, offset;
    struct header previous;
    bool damaged;
};

static bool is_sound(const struct header *header, const struct header *previous)
{
    if (header->magic != MAGIC || header->packet_bits % 8 ||
        header->content_bits > header->packet_bits ||
        header->content_bits / 8 < sizeof *header + 2 * sizeof(uint32_t) ||
        header->begin_ns > header->end_ns || header->end_ns > INT64_MAX / 2)
        return false;
    return !previous->magic ||
           (memcmp(header->uuid, previous->uuid, WH_UUID_BYTES) == 0 &&
            header->stream_class == previous->stream_class &&
            header->stream_instance == previous->stream_instance &&
            header->begin_ns >= previous->end_ns && header->number >= previous->number);
}

/* Finds the next sound packet, with sizes that stay within the file. */
static bool next_packet(struct packet_walk *walk, struct header *header, uint64_t *offset)
{
    for (; walk->offset < walk->size;
         walk->offset += PACKET_ALIGNMENT - walk->offset % PACKET_ALIGNMENT) {
        uint64_t left = walk->size - walk->offset;
        if (left < HEADER_BYTES ||
            pread(walk->descriptor, header, sizeof *header, (off_t)walk->offset) !=
                sizeof *header ||
            !is_sound(header, &walk->previous)) {
            walk->damaged = true;
            continue;
        }
        if (header->packet_bits / 8 > left) {
            walk->damaged = true;
            header->packet_bits = left * 8;
            header->content_bits = MIN(header->content_bits, header->packet_bits);
        }
        *offset = walk->offset;
        walk->offset += header->packet_bits / 8;
        walk->previous = *header;
        return true;
    }
    return false;
}

static bool start_walk(struct packet_walk *walk, const char *path)
{
    struct stat status;
    *walk = (struct packet_walk){.descriptor = open(path, O_RDONLY | O_CLOEXEC)};
    if (walk->descriptor < 0 || fstat(walk->descriptor, &status) != 0)
        return false;
    walk->size = (uint64_t)status.st_size;
    return true;
}

static void close_descriptor(const int *descriptor)
{
    int saved = errno;
    if (*descriptor >= 0)
        close(*descriptor);
    errno = saved;
}

static void end_walk(struct packet_walk *walk)
{
    close_descriptor(&walk->descriptor);
}

/* LTTng's index of a stream: a header, then an entry for each packet, all big-endian. */
struct index_header {
    uint32_t magic, major, minor, entry_bytes;
};

struct index_entry {
    uint64_t offset, packet_bits, content_bits, begin_ns, end_ns;
};

static GBytes *read_index(const char *stream_path)
{
    g_autofree char *folder = g_path_get_dirname(stream_path);
    g_autofree char *name = g_path_get_basename(stream_path);
    g_autofree char *path = g_strconcat(folder, "/index/", name, ".idx", NULL);
    g_autoptr(GMappedFile) file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    return file ? g_mapped_file_get_bytes(file) : NULL;
}

static const void *index_entry(GBytes *index, uint64_t packet)
{
    const struct index_header *start = g_bytes_get_region(index, sizeof *start, 0, 1);
    uint32_t entry_bytes = start ? GUINT32_FROM_BE(start->entry_bytes) : 0;
    if (entry_bytes < sizeof(struct index_entry))
        return NULL;
    return g_bytes_get_region(index, entry_bytes, sizeof *start + packet * entry_bytes, 1);
}

static bool index_agrees(const void *entry, uint64_t offset, const struct header *header)
{
    struct index_entry wanted = {
        GUINT64_TO_BE(offset),
        GUINT64_TO_BE(header->packet_bits),
        GUINT64_TO_BE(header->content_bits),
        GUINT64_TO_BE(header->begin_ns),
        GUINT64_TO_BE(header->end_ns),
    };
    return entry && memcmp(entry, &wanted, sizeof wanted) == 0;
}

struct wh_stream_file *wh_stream_file_scan(const char *path)
{
    __attribute__((cleanup(end_walk))) struct packet_walk walk;
    if (!start_walk(&walk, path))
        return NULL;
    struct wh_stream_file *file = g_new0(struct wh_stream_file, 1);
    file->path = g_strdup(path);
    file->bytes = walk.size;
    g_autoptr(GBytes) index = read_index(path);
    struct header header;
    for (uint64_t offset; next_packet(&walk, &header, &offset);) {
        file->has_bad_index |=
            index && !index_agrees(index_entry(index, file->packets), offset, &header);
        if (!file->packets++) {
            memcpy(file->uuid, header.uuid, WH_UUID_BYTES);
            file->stream = (uint64_t)header.stream_class << 32 | header.stream_instance;
            file->number = header.number;
            file->begin_ns = header.begin_ns;
        }
        file->has_events |= header.content_bits / 8 > HEADER_BYTES;
    }
    /* Only the index tells that a stream was cut between two packets. */
    file->damaged = walk.damaged || (index && index_entry(index, file->packets));
    return file;
}

void wh_stream_file_free(void *file)
{
    g_free(((struct wh_stream_file *)file)->path);
    g_free(file);
}

static bool copy_bytes(int to, int from, uint64_t offset, uint64_t length)
{
    for (off_t at = (off_t)offset, end = (off_t)(offset + length); at < end;) {
        if (sendfile(to, from, &at, (size_t)(end - at)) <= 0)
            return false;
    }
    return true;
}

bool wh_stream_file_salvage(const struct wh_stream_file *file, const char *copy_path)
{
    __attribute__((cleanup(end_walk))) struct packet_walk walk;
    if (!start_walk(&walk, file->path))
        return false;
    __attribute__((cleanup(close_descriptor))) int copy =
        open(copy_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (copy < 0)
        return false;
    struct header header;
    for (uint64_t offset; next_packet(&walk, &header, &offset);) {
        if (write(copy, &header, sizeof header) != sizeof header ||
            !copy_bytes(copy, walk.descriptor, offset + sizeof header,
                        header.packet_bits / 8 - sizeof header))
            return false;
    }
    return true;
}
