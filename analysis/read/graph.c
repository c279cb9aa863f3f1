/*
 * Each stream has a sink of its own, and the first of these to run merges them all. With
 * babeltrace2's muxer, one damaged stream would end every other.
 */
#include "analysis/read/graph.h"

#include "analysis/model/each.h"
#include "analysis/progress.h"
#include "analysis/read/decode.h"

struct stream {
    struct merge *merge;
    bt_message_iterator *iterator; /* NULL once it has ended */
    bt_message_array_const batch;
    uint64_t count, next;
    const bt_message *event; /* the earliest that has not been fed, or NULL */
    struct wh_envelope envelope;
    bool has_clock;
};

struct merge {
    struct wh_decoder *decoder;
    struct wh_pass *pass;
    struct stream *streams;
    uint64_t stream_count;
    bool done;
};

static const bt_message *next_message(struct stream *stream)
{
    while (stream->iterator && stream->next == stream->count) {
        stream->next = stream->count = 0;
        bt_message_iterator_next_status status =
            bt_message_iterator_next(stream->iterator, &stream->batch, &stream->count);
        if (status != BT_MESSAGE_ITERATOR_NEXT_STATUS_OK) {
            stream->merge->pass->broken_streams += status != BT_MESSAGE_ITERATOR_NEXT_STATUS_END;
            stream->iterator = NULL;
        }
        /* babeltrace2 2.0 can leave an error behind a good batch, and then abort at finding it. */
        bt_current_thread_clear_error();
    }
    return stream->iterator ? stream->batch[stream->next++] : NULL;
}

/* Returns false if the stream has no clock, and so is not LTTng's. */
static bool read_clock(struct stream *stream, const bt_message *beginning)
{
    const bt_clock_class *clock = bt_stream_class_borrow_default_clock_class_const(
        bt_stream_borrow_class_const(bt_message_stream_beginning_borrow_stream_const(beginning)));
    if (!clock)
        return false;
    int64_t offset_ns = 0;
    if (bt_clock_class_cycles_to_ns_from_origin(clock, 0, &offset_ns) != 0)
        bt_current_thread_clear_error();
    stream->envelope.clock_offset_ns = CLAMP(offset_ns, INT64_MIN / 4, INT64_MAX / 4);
    return true;
}

static uint64_t count_discarded(const bt_message *message, struct wh_period window)
{
    uint64_t count = 0;
    if (bt_message_discarded_events_get_count(message, &count) !=
        BT_PROPERTY_AVAILABILITY_AVAILABLE)
        return 0;
    if (bt_stream_class_discarded_events_have_default_clock_snapshots(bt_stream_borrow_class_const(
            bt_message_discarded_events_borrow_stream_const(message)))) {
        uint64_t at_ns = bt_clock_snapshot_get_value(
            bt_message_discarded_events_borrow_end_default_clock_snapshot_const(message));
        if (at_ns < window.from_ns || at_ns > window.to_ns)
            return 0;
    }
    return count <= UINT32_MAX ? count : 0; /* a damaged counter has gone backwards */
}

static void abandon(struct stream *stream)
{
    BT_MESSAGE_PUT_REF_AND_RESET(stream->event);
    while (stream->iterator && stream->next < stream->count)
        bt_message_put_ref(stream->batch[stream->next++]);
}

static void advance(struct stream *stream)
{
    struct wh_pass *pass = stream->merge->pass;
    BT_MESSAGE_PUT_REF_AND_RESET(stream->event);
    for (const bt_message *message; (message = next_message(stream)); bt_message_put_ref(message)) {
        bt_message_type type = bt_message_get_type(message);
        if (type == BT_MESSAGE_TYPE_EVENT && stream->has_clock) {
            stream->envelope.emitted_ns = bt_clock_snapshot_get_value(
                bt_message_event_borrow_default_clock_snapshot_const(message));
            if (stream->envelope.emitted_ns < pass->period.from_ns)
                continue;
            stream->event = message;
            if (stream->envelope.emitted_ns > pass->period.to_ns)
                abandon(stream);
            return;
        }
        if (type == BT_MESSAGE_TYPE_STREAM_BEGINNING)
            stream->has_clock = read_clock(stream, message);
        else if (type == BT_MESSAGE_TYPE_DISCARDED_EVENTS)
            pass->discarded_events += count_discarded(message, pass->window);
        else if (type == BT_MESSAGE_TYPE_PACKET_END && pass->packets_read < pass->packets)
            wh_progress_show("reading the trace", ++pass->packets_read, pass->packets);
    }
}

/* The stream with the earliest event, which stays so up to `until_ns`. */
static struct stream *earliest(const struct merge *merge, uint64_t *until_ns)
{
    struct stream *first = NULL;
    *until_ns = UINT64_MAX;
    for (struct stream *stream = merge->streams; stream < merge->streams + merge->stream_count;
         stream++) {
        if (!stream->event)
            continue;
        if (first)
            *until_ns =
                MIN(*until_ns, MAX(first->envelope.emitted_ns, stream->envelope.emitted_ns));
        if (!first || stream->envelope.emitted_ns < first->envelope.emitted_ns)
            first = stream;
    }
    return first;
}

static void merge_streams(struct merge *merge)
{
    for (uint64_t i = 0; i < merge->stream_count; i++)
        advance(&merge->streams[i]);
    struct wh_builder *builder = merge->pass->builder;
    uint64_t until_ns;
    bool in_vain = false;
    for (struct stream *stream; !in_vain && (stream = earliest(merge, &until_ns));) {
        do {
            struct wh_event event;
            if (wh_decode(merge->decoder, bt_message_event_borrow_event_const(stream->event),
                          &stream->envelope, &event))
                in_vain = !wh_builder_feed(builder, &stream->envelope, &event);
            advance(stream);
        } while (!in_vain && stream->event && stream->envelope.emitted_ns <= until_ns);
    }
    for (uint64_t i = 0; i < merge->stream_count; i++)
        abandon(&merge->streams[i]);
}

static bt_graph_simple_sink_component_initialize_func_status
remember_iterator(bt_message_iterator *iterator, void *stream)
{
    ((struct stream *)stream)->iterator = iterator;
    return BT_GRAPH_SIMPLE_SINK_COMPONENT_INITIALIZE_FUNC_STATUS_OK;
}

static bt_graph_simple_sink_component_consume_func_status
consume(G_GNUC_UNUSED bt_message_iterator *iterator, void *stream)
{
    struct merge *merge = ((struct stream *)stream)->merge;
    if (!merge->done)
        merge_streams(merge);
    merge->done = true;
    return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_END;
}

static const bt_component_source *add_source(bt_graph *graph, const bt_component_class_source *ctf,
                                             GPtrArray *folders)
{
    bt_value *parameters = bt_value_map_create();
    bt_value *inputs = NULL;
    bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs);
    WH_EACH (char, folder, folders)
        bt_value_array_append_string_element(inputs, folder);
    const bt_component_source *source = NULL;
    bt_graph_add_component_status status = bt_graph_add_source_component(
        graph, ctf, "source", parameters, BT_LOGGING_LEVEL_NONE, &source);
    bt_value_put_ref(parameters);
    return status == BT_GRAPH_ADD_COMPONENT_STATUS_OK ? source : NULL;
}

static bool add_sinks(bt_graph *graph, const bt_component_source *source, struct merge *merge)
{
    merge->stream_count = bt_component_source_get_output_port_count(source);
    merge->streams = g_new0(struct stream, merge->stream_count);
    for (uint64_t i = 0; i < merge->stream_count; i++) {
        merge->streams[i].merge = merge;
        g_autofree char *name = g_strdup_printf("sink %" G_GUINT64_FORMAT, i);
        const bt_component_sink *sink = NULL;
        if (bt_graph_add_simple_sink_component(graph, name, remember_iterator, consume, NULL,
                                               &merge->streams[i], &sink) != 0 ||
            bt_graph_connect_ports(
                graph, bt_component_source_borrow_output_port_by_index_const(source, i),
                bt_component_sink_borrow_input_port_by_index_const(sink, 0), NULL) != 0)
            return false;
    }
    return merge->stream_count > 0;
}

bool wh_run_graph(struct wh_pass *pass, GPtrArray *folders)
{
    struct merge merge = {.decoder = wh_decoder_new(), .pass = pass};
    bt_graph *graph = bt_graph_create(0);
    const bt_component_source *source = add_source(graph, pass->ctf, folders);
    if (source && add_sinks(graph, source, &merge))
        bt_graph_run(graph);
    bt_current_thread_clear_error();
    bt_graph_put_ref(graph);
    wh_decoder_free(merge.decoder);
    g_free(merge.streams);
    return merge.done;
}
