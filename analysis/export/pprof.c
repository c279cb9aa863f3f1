/*
 * A gzipped profile for Go's pprof, Pyroscope and Parca. Between them they need ids that count
 * from 1, valid UTF-8, a period, and labels whose values are text.
 */
#include "analysis/export/export.h"
#include "analysis/model/each.h"
#include "analysis/output/text.h"
#include "analysis/profile/profile.h"

#include <pprof.pb-c.h>
#include <zlib.h>

enum {
    MAPPING_ID = 1,
    GZIP_WINDOW_BITS = MAX_WBITS + 16,
};

/* A list of the profile's, in which nothing stands twice. */
struct table {
    GPtrArray *items;
    GHashTable *places; /* from a key to its item's index + 1, which is its id */
};

struct pprof_writer {
    const struct wh_export *export;
    struct table texts, functions, locations, samples;
    GHashTable *frame_ids; /* the location of each struct wh_stack */
    GPtrArray *memory;     /* all that the messages point at */
};

static struct table new_table(void)
{
    return (struct table){
        g_ptr_array_new(),
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL)};
}

/* The id under that key. If it is new, the caller must add its item. */
static guint claim_id(struct table *table, const void *key, size_t size, bool *is_new)
{
    g_autoptr(GBytes) bytes = g_bytes_new(key, size);
    guint id = GPOINTER_TO_UINT(g_hash_table_lookup(table->places, bytes));
    *is_new = !id;
    if (*is_new) {
        id = table->items->len + 1;
        g_hash_table_insert(table->places, g_steal_pointer(&bytes), GUINT_TO_POINTER(id));
    }
    return id;
}

static void *keep(struct pprof_writer *writer, const void *value, size_t size)
{
    void *copy = g_memdup2(value, size);
    g_ptr_array_add(writer->memory, copy);
    return copy;
}

#define KEEP(writer, value) keep(writer, &(value), sizeof(value))

static int64_t text_index(struct pprof_writer *writer, const char *raw)
{
    bool is_new;
    guint id = claim_id(&writer->texts, raw, strlen(raw), &is_new);
    if (is_new) {
        g_autofree char *text = wh_text_escape(raw);
        g_ptr_array_add(writer->texts.items, keep(writer, text, strlen(text) + 1));
    }
    return id - 1;
}

/* Readers add up functions of one name, so the name has the place in it. */
static guint function_id(struct pprof_writer *writer, const struct wh_stack *frame)
{
    g_autofree char *label =
        wh_function_label(frame->function, wh_line_of(frame, writer->export->selection.by_line));
    WhPprof__Function function = WH_PPROF__FUNCTION__INIT;
    function.name_text = text_index(writer, label);
    function.file_text =
        wh_is_builtin(frame->function) ? 0 : text_index(writer, frame->function->file);
    function.first_line = frame->function->first_line;
    const int64_t key[] = {function.name_text, function.file_text};
    bool is_new;
    function.id = claim_id(&writer->functions, key, sizeof key, &is_new);
    if (is_new)
        g_ptr_array_add(writer->functions.items, KEEP(writer, function));
    return function.id;
}

static uint64_t location_id(struct pprof_writer *writer, const struct wh_stack *frame)
{
    guint known = GPOINTER_TO_UINT(g_hash_table_lookup(writer->frame_ids, frame));
    if (known)
        return known;
    WhPprof__Line line = WH_PPROF__LINE__INIT;
    line.function_id = function_id(writer, frame);
    line.number = frame->line;
    const uint64_t key[] = {line.function_id, frame->line};
    bool is_new;
    WhPprof__Location location = WH_PPROF__LOCATION__INIT;
    location.id = claim_id(&writer->locations, key, sizeof key, &is_new);
    if (is_new) {
        WhPprof__Line *lines[] = {KEEP(writer, line)};
        location.mapping_id = MAPPING_ID;
        location.n_lines = G_N_ELEMENTS(lines);
        location.lines = KEEP(writer, lines);
        g_ptr_array_add(writer->locations.items, KEEP(writer, location));
    }
    g_hash_table_insert(writer->frame_ids, (void *)frame, GUINT_TO_POINTER(location.id));
    return location.id;
}

struct label {
    const char *key, *value; /* left out if the value is NULL */
};

static void set_labels(struct pprof_writer *writer, WhPprof__Sample *sample,
                       const struct label *labels, size_t count)
{
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    for (size_t i = 0; i < count; i++) {
        if (!labels[i].value)
            continue;
        WhPprof__Label label = WH_PPROF__LABEL__INIT;
        label.key_text = text_index(writer, labels[i].key);
        label.value_text = text_index(writer, labels[i].value);
        g_ptr_array_add(list, KEEP(writer, label));
    }
    sample->n_labels = list->len;
    sample->labels = keep(writer, list->pdata, list->len * sizeof *list->pdata);
}

static void add_weight(struct pprof_writer *writer, const struct wh_thread_stacks *stacks,
                       const struct wh_weight *weight)
{
    bool is_apart = !writer->export->merge_threads;
    g_autofree char *pid = g_strdup_printf("%u", stacks->thread->process->pid);
    const struct wh_role *role = stacks->role ?: weight->role;
    const struct label labels[] = {
        {"thread", is_apart ? stacks->thread->name : NULL},
        {"task", is_apart && role ? role->actor.name : NULL},
        {"pid", is_apart ? pid : NULL},
        {"state", wh_state_name(weight->state)},
        {"lock", weight->resource ? weight->resource->label : NULL},
    };
    g_autoptr(GArray) key = WH_ARRAY_OF(uint64_t);
    for (const struct wh_stack *frame = weight->stack; frame; frame = frame->caller)
        g_array_append_vals(key, &(uint64_t){location_id(writer, frame)}, 1);
    guint depth = key->len;
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++)
        g_array_append_vals(key, &(uint64_t){text_index(writer, labels[i].value ?: "")}, 1);

    bool is_new;
    guint id = claim_id(&writer->samples, key->data, key->len * sizeof(uint64_t), &is_new);
    if (is_new) {
        WhPprof__Sample sample = WH_PPROF__SAMPLE__INIT;
        sample.n_location_ids = depth;
        sample.location_ids = keep(writer, key->data, depth * sizeof(uint64_t));
        sample.n_values = 1;
        sample.values = KEEP(writer, (int64_t){0});
        set_labels(writer, &sample, labels, G_N_ELEMENTS(labels));
        g_ptr_array_add(writer->samples.items, KEEP(writer, sample));
    }
    ((WhPprof__Sample *)writer->samples.items->pdata[id - 1])->values[0] += weight->time_ns;
}

static GArray *comments_of(struct pprof_writer *writer)
{
    const struct wh_recording *recording = writer->export->report->recording;
    GArray *comments = WH_ARRAY_OF(int64_t);
    g_autofree char *window = wh_recording_describe_window(recording);
    if (window)
        g_array_append_vals(comments, &(int64_t){text_index(writer, window)}, 1);
    WH_EACH_IN (const struct wh_notice, notice, recording->notices)
        g_array_append_vals(comments, &(int64_t){text_index(writer, notice->message)}, 1);
    return comments;
}

static GBytes *pack(struct pprof_writer *writer)
{
    WhPprof__Measure measure = WH_PPROF__MEASURE__INIT;
    measure.name_text = text_index(writer, writer->export->selection.caused ? "delay" : "wall");
    measure.unit_text = text_index(writer, "nanoseconds");
    /* So that no reader looks for a binary to take the names from. */
    WhPprof__Mapping mapping = WH_PPROF__MAPPING__INIT;
    mapping.id = MAPPING_ID;
    mapping.file_text = text_index(writer, "whoheld");
    mapping.has_functions = mapping.has_files = mapping.has_lines = true;
    g_autoptr(GArray) comments = comments_of(writer);

    const struct wh_recording *recording = writer->export->report->recording;
    WhPprof__Profile profile = WH_PPROF__PROFILE__INIT;
    profile.epoch_ns = recording->epoch_ns;
    profile.duration_ns = recording->duration_ns;
    profile.period_measure = &measure;
    profile.period = 1; /* values are times already, and no reader may multiply them */
#define SET_LIST(field, data, length) (profile.field = (void *)(data), profile.n_##field = (length))
    SET_LIST(measures, (WhPprof__Measure *[]){&measure}, 1);
    SET_LIST(mappings, (WhPprof__Mapping *[]){&mapping}, 1);
    SET_LIST(comment_text, comments->data, comments->len);
    SET_LIST(samples, writer->samples.items->pdata, writer->samples.items->len);
    SET_LIST(locations, writer->locations.items->pdata, writer->locations.items->len);
    SET_LIST(functions, writer->functions.items->pdata, writer->functions.items->len);
    SET_LIST(texts, writer->texts.items->pdata, writer->texts.items->len);
    uint8_t *packed = g_malloc(wh_pprof__profile__get_packed_size(&profile));
    return g_bytes_new_take(packed, wh_pprof__profile__pack(&profile, packed));
}

static void write_gzipped(GBytes *bytes, FILE *stream)
{
    z_stream zip = {.next_in = (void *)g_bytes_get_data(bytes, NULL),
                    .avail_in = g_bytes_get_size(bytes)};
    if (deflateInit2(&zip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("zlib has no memory");
    zip.avail_out = deflateBound(&zip, zip.avail_in);
    g_autofree Bytef *zipped = zip.next_out = g_malloc(zip.avail_out);
    deflate(&zip, Z_FINISH);
    fwrite(zipped, 1, zip.total_out, stream);
    deflateEnd(&zip);
}

static bool write_pprof(const struct wh_export *export, FILE *stream, GError **error G_GNUC_UNUSED)
{
    struct pprof_writer writer = {
        .export = export,
        .texts = new_table(),
        .functions = new_table(),
        .locations = new_table(),
        .samples = new_table(),
        .frame_ids = g_hash_table_new(NULL, NULL),
        .memory = g_ptr_array_new_with_free_func(g_free),
    };
    text_index(&writer, "");
    WH_EACH (const struct wh_thread_stacks, stacks, export->chosen)
        WH_EACH_IN (const struct wh_weight, weight, stacks->weights)
            add_weight(&writer, stacks, weight);
    g_autoptr(GBytes) packed = pack(&writer);
    write_gzipped(packed, stream);
    WH_UNREF(g_ptr_array, writer.texts.items, writer.functions.items, writer.locations.items,
             writer.samples.items, writer.memory);
    WH_UNREF(g_hash_table, writer.texts.places, writer.functions.places, writer.locations.places,
             writer.samples.places, writer.frame_ids);
    return true;
}

const struct wh_format wh_pprof_format = {
    .name = "pprof",
    .summary = "A profile for go tool pprof, Pyroscope and Parca",
    .write = write_pprof,
    .is_profile = true,
    .is_binary = true,
    .names_resources = true,
};
