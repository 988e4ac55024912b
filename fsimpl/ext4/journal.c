/* fsimpl/ext4/journal.c: the running transaction, which all changes share, and its commit thread.
 *
 * A call that needs a commit asks for one and waits. The thread locks the transaction against new
 * handles, waits for the open ones, writes it, and only then lets the next one run. */
#include "journal.h"

enum {
    /* The most that one step changes, not counting the bitmap. */
    STEP_BLOCKS = 12
};

enum state {
    RUNNING,
    REQUESTED,
    LOCKED,
};

/* Guards all that follows. The thread reads a locked transaction without it, as a handle reads
 * the sequence number, since neither can change meanwhile. */
static DEFINE_MUTEX(lock);
static struct transaction running;
static enum state state;
static uint32_t handles;
static uint32_t rounds; /* Requests served. Unlike the sequence number, it counts empty ones. */
static bool wants_checkpoint;
static struct task_struct *thread; /* Started by the first request. */

static DECLARE_WAIT_QUEUE_HEAD(wait_request);
static DECLARE_WAIT_QUEUE_HEAD(wait_handles);
static DECLARE_WAIT_QUEUE_HEAD(wait_round);

static void begin_next_transaction(void)
{
    running.sequence += running.count > 0;
    running.count = 0;
    running.revoked_count = 0;
}

static void serve_request(void)
{
    mutex_lock(&lock);
    state = LOCKED;
    while (handles > 0)
        sundew_wait_unlocked(&wait_handles, &lock, false);
    bool checkpoints = wants_checkpoint;
    wants_checkpoint = false;
    mutex_unlock(&lock);

    if (running.count > 0)
        commit_write(&running);
    if (checkpoints)
        commit_checkpoint();

    mutex_lock(&lock);
    begin_next_transaction();
    state = RUNNING;
    rounds++;
    wake_up_all(&wait_round);
    mutex_unlock(&lock);
}

static int commit_thread(void *unused)
{
    (void)unused;
    for (;;) {
        bool is_requested;
        wait_event(wait_request, (is_requested = state == REQUESTED) || kthread_should_stop());
        if (!is_requested)
            return 0;
        serve_request();
    }
}

/* Asks for a commit, unless one is on its way. The lock is released while it waits. */
static void await_commit(void)
{
    if (state == RUNNING) {
        state = REQUESTED;
        if (thread)
            wake_up(&wait_request);
        else
            thread = kthread_run(commit_thread, NULL, "jbd2");
    }
    for (uint32_t round = rounds; rounds == round;)
        sundew_wait_unlocked(&wait_round, &lock, false);
}

void journal_recover(void)
{
    running.buffers = malloc(commit_limit() * sizeof *running.buffers);
    running.revoked = malloc((layout.bitmap - layout.copies) * sizeof *running.revoked);
    running.sequence = commit_checkpoint();
}

void journal_destroy(void)
{
    if (thread)
        kthread_stop(thread);
    thread = NULL;
    if (running.count > 0)
        commit_write(&running);
    else
        sundew_barrier();
    begin_next_transaction();
    commit_checkpoint();
}

/* Each open handle may yet add a whole step. */
static bool has_room(void)
{
    uint32_t step_limit = STEP_BLOCKS + layout.table - layout.bitmap;
    return running.count + (handles + 1) * step_limit <= commit_limit();
}

void journal_start(void)
{
    mutex_lock(&lock);
    while (state == LOCKED || !has_room())
        await_commit();
    handles++;
    mutex_unlock(&lock);
}

void journal_stop(void)
{
    mutex_lock(&lock);
    if (--handles == 0 && state == LOCKED)
        wake_up(&wait_handles);
    mutex_unlock(&lock);
}

uint32_t journal_sequence(void)
{
    return running.sequence;
}

bool journal_is_running(uint32_t sequence)
{
    mutex_lock(&lock);
    bool is_running = sequence == running.sequence;
    mutex_unlock(&lock);
    return is_running;
}

void journal_dirty(struct buffer *buffer)
{
    mutex_lock(&lock);
    if (!buffer->position) {
        running.buffers[running.count] = buffer;
        buffer->position = ++running.count;
    }
    mutex_unlock(&lock);
}

/* The block may next hold file data, which no replay of an old copy must overwrite (E5). */
void journal_forget(uint32_t block)
{
    struct buffer *buffer = buffer_find(block);
    if (!buffer || bugs.freed_block_not_revoked)
        return;
    mutex_lock(&lock);
    if (buffer->position) {
        struct buffer *last = running.buffers[--running.count];
        running.buffers[buffer->position - 1] = last;
        last->position = buffer->position;
    }
    if (commit_has_copy(buffer))
        running.revoked[running.revoked_count++] = block;
    mutex_unlock(&lock);
    buffer_drop(buffer);
}

static bool commit_running(void)
{
    if (running.count == 0)
        return false;
    /* A commit that is under way may have issued its barrier before the caller's last write. */
    bool barrier_is_ahead = state != LOCKED || bugs.fsync_trusts_earlier_barrier;
    await_commit();
    return barrier_is_ahead;
}

bool journal_commit(void)
{
    mutex_lock(&lock);
    bool was_barrier = commit_running();
    mutex_unlock(&lock);
    return was_barrier;
}

bool journal_complete(uint32_t sequence)
{
    mutex_lock(&lock);
    bool was_barrier = sequence == running.sequence && commit_running();
    mutex_unlock(&lock);
    return was_barrier;
}

void journal_checkpoint(void)
{
    mutex_lock(&lock);
    while (state == LOCKED)
        await_commit();
    wants_checkpoint = true;
    await_commit();
    mutex_unlock(&lock);
}
