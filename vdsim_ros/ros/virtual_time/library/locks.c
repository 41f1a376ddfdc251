/* Mutexes, semaphores and futexes keep libc's memory, and are tried until they are free. */
#include "clock.h"
#include <linux/futex.h>
#include <semaphore.h>
#include <stdarg.h>

#define LOCK(attempt, lock, t) ({                                                       \
    int result_ = attempt(lock);                                                        \
    if (result_ == EBUSY && AWAIT((result_ = attempt(lock)) != EBUSY, shared_key(lock), moment(t), 0)) \
        result_ = ETIMEDOUT;                                                            \
    result_; })
#define UNLOCK(release, lock) ({ int result_ = REAL(release)(lock); notify(shared_key(lock), 0); result_; })
typedef const struct timespec *until;

int pthread_mutex_timedlock(pthread_mutex_t *m, until t) { return LOCK(pthread_mutex_trylock, m, t); }
int pthread_mutex_clocklock(pthread_mutex_t *m, clockid_t id, until t) { return LOCK(pthread_mutex_trylock, m, t); }
int pthread_mutex_lock(pthread_mutex_t *m) { return LOCK(pthread_mutex_trylock, m, NULL); }
int pthread_mutex_unlock(pthread_mutex_t *m) { return UNLOCK(pthread_mutex_unlock, m); }

int pthread_rwlock_rdlock(pthread_rwlock_t *l) { return LOCK(pthread_rwlock_tryrdlock, l, NULL); }
int pthread_rwlock_wrlock(pthread_rwlock_t *l) { return LOCK(pthread_rwlock_trywrlock, l, NULL); }
int pthread_rwlock_timedrdlock(pthread_rwlock_t *l, until t) { return LOCK(pthread_rwlock_tryrdlock, l, t); }
int pthread_rwlock_timedwrlock(pthread_rwlock_t *l, until t) { return LOCK(pthread_rwlock_trywrlock, l, t); }
int pthread_rwlock_clockrdlock(pthread_rwlock_t *l, clockid_t id, until t) { return LOCK(pthread_rwlock_tryrdlock, l, t); }
int pthread_rwlock_clockwrlock(pthread_rwlock_t *l, clockid_t id, until t) { return LOCK(pthread_rwlock_trywrlock, l, t); }
int pthread_rwlock_unlock(pthread_rwlock_t *l) { return UNLOCK(pthread_rwlock_unlock, l); }

static int take(sem_t *s, until t) {
    return fail(AWAIT(!sem_trywait(s), shared_key(s), moment(t), CANCELS | (t ? INTERRUPTIBLE : RESTARTS)));
}
int sem_wait(sem_t *s) { return take(s, NULL); }
int sem_timedwait(sem_t *s, until t) { return take(s, t); }
int sem_clockwait(sem_t *s, clockid_t id, until t) { return take(s, t); }
int sem_post(sem_t *s) { return UNLOCK(sem_post, s); }

/* A condition is only its address. The lowest bit of `__wrefs` is glibc's mark of a shared one. */
static bool is_shared(pthread_cond_t *c) { return c->__data.__wrefs & 1; }
static int64_t key_of(pthread_cond_t *c) { return is_shared(c) ? shared_key(c) : private_key(c); }
static void lock_again(void *m) { pthread_mutex_lock(m); }

static int await_condition(pthread_cond_t *c, pthread_mutex_t *m, until t) {
    int result;
    enter();
    me->notified = 0;
    pthread_mutex_unlock(m);
    pthread_cleanup_push(lock_again, m);
    result = AWAIT(me->notified, key_of(c), moment(t), CANCELS);
    pthread_cleanup_pop(true);
    return result;
}
int pthread_cond_wait(pthread_cond_t *c, pthread_mutex_t *m) { return await_condition(c, m, NULL); }
int pthread_cond_timedwait(pthread_cond_t *c, pthread_mutex_t *m, until t) { return await_condition(c, m, t); }
int pthread_cond_clockwait(pthread_cond_t *c, pthread_mutex_t *m, clockid_t id, until t) { return await_condition(c, m, t); }
int pthread_cond_signal(pthread_cond_t *c) { return notify(key_of(c), !is_shared(c)), 0; }
int pthread_cond_broadcast(pthread_cond_t *c) { return notify(key_of(c), 0), 0; }

static long futex(volatile int *word, long *a) {
    int operation = a[1] & FUTEX_CMD_MASK;
    int64_t key = a[1] & FUTEX_PRIVATE_FLAG ? private_key(word) : shared_key(word);
    if (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET) {
        notify(key, 0);
        return REAL(syscall)(SYS_futex, a[0], a[1], a[2], a[3], a[4], a[5]);
    }
    enter();
    if (*word != (int)a[2]) return fail(EAGAIN);
    me->notified = 0;
    until t = (until)a[3];
    return fail(AWAIT(me->notified || *word != (int)a[2], key, operation == FUTEX_WAIT ? after(t) : moment(t),
                      t ? INTERRUPTIBLE : RESTARTS));
}

/* C++'s futures and atomics, and Rust's locks, wait through this. */
long syscall(long number, ...) {
    long a[6];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < 6; i++) a[i] = va_arg(list, long);
    va_end(list);
    if (number == SYS_futex) return futex((int *)a[0], a);
    if (number == SYS_clock_gettime) return clock_gettime(a[0], (struct timespec *)a[1]);
    if (number == SYS_getrandom && fill_randomly((void *)a[0], a[1])) return a[1];
    return REAL(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}
