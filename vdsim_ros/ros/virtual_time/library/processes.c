/* A new thread or process waits for its turn. After a signal or an exit, the keeper has everyone retry. */
#include "clock.h"
#include <spawn.h>
#include <sys/wait.h>

struct start { struct thread *thread; void *(*function)(void *), *argument; };

static void *begin_thread(void *given) {
    struct start start = *(struct start *)given;
    adopt(start.thread);
    free(given);
    return start.function(start.argument);
}

int pthread_create(pthread_t *handle, const pthread_attr_t *attributes, void *(*function)(void *), void *argument) {
    struct start *start = malloc(sizeof *start);
    if (!start) return EAGAIN;
    enter();
    struct thread *thread = new_thread(me->process);
    *start = (struct start){thread, function, argument};
    int error = REAL(pthread_create)(handle, attributes, begin_thread, start);
    if (error) thread->state = FREE, free(start);
    else thread->handle = (int64_t)*handle;
    return error;
}

static bool is_alive(pthread_t handle) {
    for (struct thread *t = page->threads; t < page->threads + page->used; t++)
        if (t != me && t->state != FREE && t->process == me->process && t->handle == (int64_t)handle) return true;
    return false;
}
int pthread_join(pthread_t handle, void **result) {
    AWAIT(!is_alive(handle), private_key((void *)handle), NEVER, CANCELS);
    return REAL(pthread_join)(handle, result);
}
int pthread_cancel(pthread_t handle) { return enter(), retry_all(), REAL(pthread_cancel)(handle); }

pid_t fork(void) {
    enter();
    pid_t child = REAL(fork)();
    if (child > 0) main_thread_of(child);
    if (!child) adopt(main_thread_of(getpid())), seed_randomness();
    return child;
}
/* The child of a true vfork could not wait for its turn, as it borrows its parent's memory. */
pid_t vfork(void) { return fork(); }

#define SPAWN(name)                                                                                  \
    int name(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,                \
             const posix_spawnattr_t *attributes, char *const words[], char *const variables[]) {    \
        pid_t child;                                                                                 \
        int error = (enter(), REAL(name)(&child, path, actions, attributes, words, variables));      \
        if (!error) main_thread_of(child);                                                           \
        if (!error && pid) *pid = child;                                                             \
        return error;                                                                                \
    }
SPAWN(posix_spawn)
SPAWN(posix_spawnp)

pid_t wait4(pid_t pid, int *status, int options, struct rusage *usage) {
    pid_t found;
    int end = AWAIT((found = REAL(wait4)(pid, status, options | WNOHANG, usage)), 0,
                    options & WNOHANG ? 0 : NEVER, RESTARTS | CANCELS);
    if (end == EINTR && !(found = REAL(wait4)(pid, status, options | WNOHANG, usage))) return fail(EINTR);
    if (found > 0 && status && WIFSIGNALED(*status)) note_exit(found, *status);
    return found;
}
pid_t wait3(int *status, int options, struct rusage *usage) { return wait4(-1, status, options, usage); }
pid_t waitpid(pid_t pid, int *status, int options) { return wait4(pid, status, options, NULL); }
pid_t wait(int *status) { return wait4(-1, status, 0, NULL); }

#define SIGNAL(call) (before_signal(), call)
int kill(pid_t pid, int number) { return number ? SIGNAL(REAL(kill)(pid, number)) : REAL(kill)(pid, 0); }
int killpg(pid_t group, int number) { return SIGNAL(REAL(killpg)(group, number)); }
int pthread_kill(pthread_t handle, int number) { return SIGNAL(REAL(pthread_kill)(handle, number)); }

int sigsuspend(const sigset_t *mask) { return ppoll(NULL, 0, NULL, mask); }
int pause(void) { return ppoll(NULL, 0, NULL, NULL); }
static int await_signal(const sigset_t *set, siginfo_t *info, const struct timespec *t, int how) {
    int found, end = AWAIT((found = REAL(sigtimedwait)(set, info, &(struct timespec){0})) > 0, 0, after(t), how | CANCELS);
    return end ? fail(end == EINTR ? EINTR : EAGAIN) : found;
}
int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *t) { return await_signal(set, info, t, INTERRUPTIBLE); }
int sigwaitinfo(const sigset_t *set, siginfo_t *info) { return await_signal(set, info, NULL, INTERRUPTIBLE); }
int sigwait(const sigset_t *set, int *number) { return *number = await_signal(set, NULL, NULL, 0), 0; }
