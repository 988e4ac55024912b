/* fsimpl/sync/kthread.c: background threads that can be told to stop. */
#include <sundew/sync.h>

#include <stdlib.h>

struct task_struct {
    int (*function)(void *data);
    void *data;
    int result;
    sundew_thread thread;
};

static void run(void *argument)
{
    struct task_struct *task = argument;
    task->result = task->function(task->data);
}

struct task_struct *sundew_kthread_run(int (*function)(void *data), void *data, const char *name)
{
    struct task_struct *task = malloc(sizeof *task);
    *task = (struct task_struct){.function = function, .data = data};
    task->thread = sundew_spawn(run, task, name);
    return task;
}

bool kthread_should_stop(void)
{
    return sundew_is_interrupted();
}

int kthread_stop(struct task_struct *task)
{
    sundew_interrupt(task->thread);
    sundew_join(task->thread);
    int result = task->result;
    free(task);
    return result;
}
