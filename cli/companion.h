/* What the Python module asks. It changes with python/whoheld/_companion.py, and is not for users.
 */
#pragma once

#define WH_COMPANION_COMMAND "__companion"

/*
 * Serves its parent through the socket at stdin, from a process that is no longer its child. Each
 * request and each reply is a line of JSON, and any reply may be {"error"}:
 *
 *   {"do": "greet"}             {"pid"}, for the parent to let it be read
 *   {"do": "lend"}              {"folder"}, a temporary one
 *   {"do": "start", "folder"}   {}, once the parent is being recorded there
 *   {"do": "stop"}              {}, once that trace is complete
 *   {"do": "report", ...}       see cli/recording/block_reports.h
 *
 * When the socket closes or the parent ends, it stops recording and removes the folder that it
 * lent.
 */
int wh_companion(void);
