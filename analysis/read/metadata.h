/* A first look at a trace's metadata, before babeltrace2 is trusted with it. */
#pragma once

enum wh_metadata {
    WH_METADATA_OURS,    /* it declares whoheld's events */
    WH_METADATA_FOREIGN, /* it declares only others' */
    WH_METADATA_DAMAGED, /* or missing */
    WH_METADATA_UNREADABLE,
};

enum wh_metadata wh_metadata_check(const char *path);
