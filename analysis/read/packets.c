#include "analysis/read/packets.h"

#include "analysis/model/each.h"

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

/* LTTng's index of a stream: a header, then a record for each packet, all big-endian. */
struct index_header {
    uint32_t magic, major, minor, record_bytes;
};

struct index_record {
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

static const void *index_record(GBytes *index, uint64_t packet)
{
    const struct index_header *start = g_bytes_get_region(index, sizeof *start, 0, 1);
    uint32_t record_bytes = start ? GUINT32_FROM_BE(start->record_bytes) : 0;
    if (record_bytes < sizeof(struct index_record))
        return NULL;
    return g_bytes_get_region(index, record_bytes, sizeof *start + packet * record_bytes, 1);
}

static bool index_agrees(const void *record, uint64_t offset, const struct header *header)
{
    struct index_record wanted = {
        GUINT64_TO_BE(offset),
        GUINT64_TO_BE(header->packet_bits),
        GUINT64_TO_BE(header->content_bits),
        GUINT64_TO_BE(header->begin_ns),
        GUINT64_TO_BE(header->end_ns),
    };
    return record && memcmp(record, &wanted, sizeof wanted) == 0;
}

struct packet {
    uint64_t offset, bytes;
    struct wh_period period;
};

static void add_packet(struct wh_stream_file *file, uint64_t offset, const struct header *header)
{
    if (!file->packets->len) {
        memcpy(file->uuid, header->uuid, WH_UUID_BYTES);
        file->stream = (uint64_t)header->stream_class << 32 | header->stream_instance;
        file->number = header->number;
        file->begin_ns = header->begin_ns;
    }
    struct packet packet = {offset, header->packet_bits / 8, {header->begin_ns, header->end_ns}};
    g_array_append_val(file->packets, packet);
    if (header->content_bits / 8 > HEADER_BYTES) {
        file->has_events = true;
        file->events =
            (struct wh_period){MIN(file->events.from_ns, header->begin_ns), header->end_ns};
    }
}

/* What the index says of a packet, with the rest as in `header`. Returns its offset. */
static uint64_t take_record(const void *bytes, struct header *header)
{
    struct index_record record;
    memcpy(&record, bytes, sizeof record);
    header->packet_bits = GUINT64_FROM_BE(record.packet_bits);
    header->content_bits = GUINT64_FROM_BE(record.content_bits);
    header->begin_ns = GUINT64_FROM_BE(record.begin_ns);
    header->end_ns = GUINT64_FROM_BE(record.end_ns);
    return GUINT64_FROM_BE(record.offset);
}

/* Whether its packets are sound and fill the file, and its first is the file's, which it gives. */
static bool index_fits(GBytes *index, struct packet_walk walk, struct header *first)
{
    uint64_t offset = 0;
    if (!next_packet(&walk, first, &offset) || walk.damaged ||
        !index_agrees(index_record(index, 0), offset, first))
        return false;
    const void *record = NULL;
    for (uint64_t i = 1; (record = index_record(index, i)); i++) {
        struct header header = *first;
        if (take_record(record, &header) != walk.offset || !is_sound(&header, &walk.previous) ||
            header.packet_bits / 8 > walk.size - walk.offset)
            return false;
        walk.offset += header.packet_bits / 8;
        walk.previous = header;
    }
    return walk.offset == walk.size;
}

struct wh_stream_file *wh_stream_file_scan(const char *path, bool by_index)
{
    __attribute__((cleanup(end_walk))) struct packet_walk walk;
    if (!start_walk(&walk, path))
        return NULL;
    struct wh_stream_file *file = g_new(struct wh_stream_file, 1);
    *file = (struct wh_stream_file){g_strdup(path), walk.size, WH_ARRAY_OF(struct packet),
                                    .events = {UINT64_MAX, 0}};
    g_autoptr(GBytes) index = read_index(path);
    struct header header;
    if (by_index && index && index_fits(index, walk, &header)) {
        for (const void *record; (record = index_record(index, file->packets->len));)
            add_packet(file, take_record(record, &header), &header);
        return file;
    }
    for (uint64_t offset; next_packet(&walk, &header, &offset);) {
        file->has_bad_index |=
            index && !index_agrees(index_record(index, file->packets->len), offset, &header);
        add_packet(file, offset, &header);
    }
    /* Only the index tells that a stream was cut between two packets. */
    file->damaged = walk.damaged || (index && index_record(index, file->packets->len));
    return file;
}

void wh_stream_file_free(void *pointer)
{
    struct wh_stream_file *file = pointer;
    g_array_unref(file->packets);
    g_free(file->path);
    g_free(file);
}

struct wh_extent wh_stream_file_find(const struct wh_stream_file *file, struct wh_period period)
{
    struct wh_extent extent = {0};
    WH_EACH_IN (const struct packet, packet, file->packets) {
        if (packet->period.to_ns < period.from_ns || packet->period.from_ns > period.to_ns)
            continue;
        if (!extent.packets++)
            extent.offset = packet->offset;
        extent.bytes = packet->offset + packet->bytes - extent.offset;
    }
    return extent;
}

static bool copy_bytes(int to, int from, uint64_t offset, uint64_t length)
{
    for (off_t at = (off_t)offset, end = (off_t)(offset + length); at < end;) {
        if (sendfile(to, from, &at, (size_t)(end - at)) <= 0)
            return false;
    }
    return true;
}

bool wh_stream_file_copy(const struct wh_stream_file *file, struct wh_extent extent,
                         const char *copy_path)
{
    __attribute__((cleanup(end_walk))) struct packet_walk walk;
    if (!start_walk(&walk, file->path))
        return false;
    __attribute__((cleanup(close_descriptor))) int copy =
        open(copy_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (copy < 0)
        return false;
    walk.offset = extent.offset;
    walk.size = MIN(walk.size, extent.offset + extent.bytes);
    struct header header;
    for (uint64_t offset; next_packet(&walk, &header, &offset);) {
        if (write(copy, &header, sizeof header) != sizeof header ||
            !copy_bytes(copy, walk.descriptor, offset + sizeof header,
                        header.packet_bits / 8 - sizeof header))
            return false;
    }
    return true;
}

bool wh_stream_file_append(const struct wh_stream_file *file, struct wh_period period, int to)
{
    struct wh_extent extent = wh_stream_file_find(file, period);
    if (!extent.packets)
        return true;
    __attribute__((cleanup(end_walk))) struct packet_walk walk;
    if (!start_walk(&walk, file->path))
        return false;
    walk.offset = extent.offset;
    struct header header;
    for (uint64_t offset;
         next_packet(&walk, &header, &offset) && !walk.damaged && header.end_ns <= period.to_ns;) {
        if (!copy_bytes(to, walk.descriptor, offset, header.packet_bits / 8))
            return false;
    }
    return true;
}
