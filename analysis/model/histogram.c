#include "analysis/model/histogram.h"

#include "analysis/model/each.h"
#include "probes/buckets.h"

void wh_histogram_add(struct wh_histogram *histogram, uint32_t bucket, uint64_t count)
{
    if (!count)
        return;
    if (!histogram->buckets)
        histogram->buckets = g_array_new(FALSE, FALSE, sizeof(struct wh_bucket));
    histogram->count += count;

    struct wh_bucket *buckets = (void *)histogram->buckets->data;
    guint low = 0;
    for (guint high = histogram->buckets->len; low < high;) {
        guint middle = (low + high) / 2;
        if (buckets[middle].bucket < bucket)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < histogram->buckets->len && buckets[low].bucket == bucket)
        buckets[low].count += count;
    else
        g_array_insert_vals(histogram->buckets, low, &(struct wh_bucket){bucket, count}, 1);
}

void wh_histogram_merge(struct wh_histogram *into, const struct wh_histogram *from)
{
    into->longest_ns = MAX(into->longest_ns, from->longest_ns);
    if (!from->buckets)
        return;
    WH_EACH_IN (struct wh_bucket, bin, from->buckets)
        wh_histogram_add(into, bin->bucket, bin->count);
}

/* The duration with this rank, counted from 1: the middle of its bucket, unless it is known. */
static uint64_t at_rank(const struct wh_histogram *histogram, uint64_t rank)
{
    uint64_t passed = 0;
    WH_EACH_IN (struct wh_bucket, bin, histogram->buckets) {
        passed += bin->count;
        if (passed < rank)
            continue;
        if (rank == histogram->count && wh_bucket_of(histogram->longest_ns) == bin->bucket)
            break;
        uint32_t bucket = MIN(bin->bucket, WH_BUCKETS - 1U);
        uint64_t middle = (wh_bucket_floor(bucket) + wh_bucket_floor(bucket + 1)) / 2;
        return MIN(middle, histogram->longest_ns);
    }
    return histogram->longest_ns;
}

void wh_histogram_finish(struct wh_histogram *histogram)
{
    if (!histogram->count)
        return;
    histogram->median_ns = at_rank(histogram, histogram->count - histogram->count / 2);
    histogram->p99_ns = at_rank(histogram, histogram->count - histogram->count / 100);
}

void wh_histogram_clear(struct wh_histogram *histogram)
{
    g_clear_pointer(&histogram->buckets, g_array_unref);
}
