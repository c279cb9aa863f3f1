#include "cli/top/screen.h"

#include "analysis/model/each.h"
#include "cli/top/frame.h"

#include <curses.h>
#include <langinfo.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <wchar.h>

enum {
    ESCAPE = 27,
    ESCAPE_DELAY_MS = 50,
    CONTROL_L = 12,
    FAR = 1000000, /* rows */
};

static const char *const help[] = {
    "Up, Down, j, k   Choose a row",
    "PgUp, PgDn       The same, ten at a time; Home and End go to the first and last",
    "Tab, Shift-Tab   Go to the next table, or the one before",
    "Enter            Open the row's stacks; Esc or Enter closes them",
    "s, Right, Left   Sort the table by its next column, or the one before",
    "r                Reverse that order",
    "p, Space         Pause the screen, or go on; the recording never pauses",
    "w                Save the last minute as a trace, for 'whoheld report'",
    "q, Ctrl-C        Quit; the program runs on",
    "",
    "Figures cover the last seconds, as the first line says.",
    "A lock's holder is who made others wait longest, and 'at' is where it mostly was.",
    NULL,
};

static SCREEN *terminal;
static int real_stderr = -1;

bool wh_screen_is_at_hand(void)
{
    const char *type = g_getenv("TERM");
    return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && g_strcmp0(type, "dumb") != 0;
}

static void restore_and_die(int number)
{
    endwin(); // NOLINT(bugprone-signal-handler,cert-*): there is nothing left to lose
    raise(number);
}

/* ncurses leaves a signal alone if it has a handler. These are blocked, and read by the caller. */
static void keep_from_ncurses(int number G_GNUC_UNUSED)
{
}

static void catch_signals(void)
{
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGTRAP};
    for (size_t i = 0; i < G_N_ELEMENTS(crashes); i++)
        sigaction(crashes[i],
                  &(struct sigaction){.sa_handler = restore_and_die, .sa_flags = SA_RESETHAND},
                  NULL);
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = keep_from_ncurses}, NULL);
}

static void hold_back_stderr(void)
{
    int held = isatty(STDERR_FILENO) ? memfd_create("stderr", MFD_CLOEXEC) : -1;
    if (held < 0)
        return;
    real_stderr = dup(STDERR_FILENO);
    dup2(held, STDERR_FILENO);
    close(held);
}

static void release_stderr(void)
{
    if (real_stderr < 0)
        return;
    g_autoptr(GMappedFile) held = g_mapped_file_new_from_fd(STDERR_FILENO, false, NULL);
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
    real_stderr = -1;
    if (held && g_mapped_file_get_length(held))
        fwrite(g_mapped_file_get_contents(held), 1, g_mapped_file_get_length(held), stderr);
}

bool wh_screen_open(void)
{
    catch_signals();
    /* A server seldom knows the newest terminals, which all understand these. */
    const char *const types[] = {g_getenv("TERM"), "xterm", "vt100"};
    for (size_t i = 0; i < G_N_ELEMENTS(types) && !terminal; i++)
        terminal = types[i] && *types[i] ? newterm(types[i], stdout, stdin) : NULL;
    if (!terminal)
        return false;
    hold_back_stderr();
    cbreak();
    noecho();
    nodelay(stdscr, true);
    keypad(stdscr, true);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    if (wh_wants_colour(stdout) && has_colors() && start_color() == OK &&
        use_default_colors() == OK) {
        init_pair(WH_STYLE_BAD, COLOR_RED, -1);
        init_pair(WH_STYLE_WARNING, COLOR_YELLOW, -1);
        init_pair(WH_STYLE_GOOD, COLOR_GREEN, -1);
    }
    wh_screen_renew();
    return true;
}

static void leave(void)
{
    if (!isendwin())
        endwin();
}

void wh_screen_suspend(void)
{
    leave();
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    struct sigaction before;
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &before);
    raise(SIGTSTP);
    sigprocmask(SIG_UNBLOCK, &stop, NULL);
    sigprocmask(SIG_BLOCK, &stop, NULL);
    sigaction(SIGTSTP, &before, NULL);
}

void wh_screen_close(void)
{
    leave();
    delscreen(g_steal_pointer(&terminal));
    release_stderr();
}

void wh_screen_renew(void)
{
    struct winsize size = {0};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
        resize_term(size.ws_row, size.ws_col);
    /* If whoheld was stopped by force, the shell has set its own modes. */
    if (!isendwin())
        reset_prog_mode();
    clearok(curscr, true);
}

static attr_t attributes_of(const struct wh_line *line)
{
    attr_t attributes = line->is_chosen ? A_REVERSE : A_NORMAL;
    switch (line->style) {
    case WH_STYLE_PLAIN:
        return attributes;
    case WH_STYLE_BOLD:
        return attributes | A_BOLD;
    case WH_STYLE_DIM:
        return attributes | A_DIM;
    default:
        return attributes | COLOR_PAIR(line->style) | (line->style == WH_STYLE_BAD ? A_BOLD : 0);
    }
}

/* For a character that the locale lacks, or whose width libc and the layout do not agree on. */
static chtype stand_in_for(gunichar character)
{
    return character == L'µ'   ? 'u'
           : character == L'…' ? '.'
           : character == L'▼' ? 'v'
           : character == L'▲' ? '^'
                               : '?';
}

static void draw_line(int row, const struct wh_line *line)
{
    bool is_unicode = g_str_equal(nl_langinfo(CODESET), "UTF-8");
    attrset(attributes_of(line));
    if (line->is_chosen)
        mvhline(row, 0, ' ' | attributes_of(line), COLS);
    move(row, 0);
    int column = 0;
    for (const char *at = line->text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        int width = wh_text_width_at(at);
        if ((column += width) > COLS)
            break;
        if (character < 0x80 || (is_unicode && wcwidth((wchar_t)character) == width))
            addnwstr(&(wchar_t){(wchar_t)character}, 1);
        else
            for (int i = 0; i < width; i++)
                addch(stand_in_for(character));
    }
}

void wh_screen_draw(struct wh_view *view)
{
    g_autoptr(GArray) frame = wh_frame_for_screen(view, COLS, LINES);
    erase();
    for (int row = 0; row < MIN((int)frame->len, LINES); row++)
        draw_line(row, &g_array_index(frame, struct wh_line, row));
    refresh();
}

static void apply_key(struct wh_view *view, int key)
{
    static const struct {
        int keys[3];
        int step;
        void (*apply)(struct wh_view *view, int step);
    } steps[] = {
        {{KEY_UP, 'k'}, -1, wh_view_move},
        {{KEY_DOWN, 'j'}, 1, wh_view_move},
        {{KEY_PPAGE}, -10, wh_view_move},
        {{KEY_NPAGE}, 10, wh_view_move},
        {{KEY_HOME}, -FAR, wh_view_move},
        {{KEY_END}, FAR, wh_view_move},
        {{'\t'}, 1, wh_view_turn_to_section},
        {{KEY_BTAB}, -1, wh_view_turn_to_section},
        {{'s', KEY_RIGHT, '>'}, 1, wh_view_sort_by_next},
        {{'S', KEY_LEFT, '<'}, -1, wh_view_sort_by_next},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(steps) && key; i++) {
        if (key == steps[i].keys[0] || key == steps[i].keys[1] || key == steps[i].keys[2])
            steps[i].apply(view, steps[i].step);
    }
    bool is_enter = key == '\n' || key == '\r' || key == KEY_ENTER;
    if (key == ESCAPE || key == KEY_BACKSPACE || (is_enter && view->details))
        wh_view_close(view);
    else if (is_enter)
        wh_view_open(view);
    else if (key == 'r')
        wh_view_reverse(view);
    else if (key == 'p' || key == ' ')
        wh_view_toggle_pause(view);
    else if (key == '?' || key == 'h' || key == KEY_F(1))
        wh_view_open_text(view, help);
    else if (key == CONTROL_L)
        wh_screen_renew();
}

enum wh_wish wh_screen_read_keys(struct wh_view *view)
{
    for (int key; (key = getch()) != ERR;) {
        wh_view_tell(view, NULL);
        if (key == 'q' || key == 'Q')
            return WH_WISH_TO_QUIT;
        if (key == 'w')
            return WH_WISH_TO_SAVE;
        apply_key(view, key);
    }
    return WH_WISH_NOTHING;
}
