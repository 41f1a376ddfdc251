/* Mutexes, semaphores and futexes keep libc's memory, and are tried until they are free. */
#include "clock.h"
#include <linux/futex.h>
#include <semaphore.h>
#include <stdarg.h>

LOCAL int locks_held;
static LOCAL bool has_signalled;

static int taken(int result) { return locks_held += !result || result == EOWNERDEAD, result; }
static int released(void *lock, int result) { return locks_held -= !result, notify(shared_key(lock), 0), result; }
static int tried(int result) { return result == EBUSY ? enter(), count_spin(), result : taken(result); }

#define LOCK(attempt, lock, t) ({                                                                   \
    int result_ = REAL(attempt)(lock);                                                              \
    if (result_ == EBUSY && AWAIT((result_ = REAL(attempt)(lock)) != EBUSY, shared_key(lock), moment(t), 0)) \
        result_ = ETIMEDOUT;                                                                        \
    taken(result_); })
typedef const struct timespec *until;

int pthread_mutex_timedlock(pthread_mutex_t *m, until t) { return LOCK(pthread_mutex_trylock, m, t); }
int pthread_mutex_clocklock(pthread_mutex_t *m, clockid_t id, until t) { return LOCK(pthread_mutex_trylock, m, t); }
int pthread_mutex_lock(pthread_mutex_t *m) { return LOCK(pthread_mutex_trylock, m, NULL); }
/* Python lets go of its own lock in this way, and whoever waits for that could otherwise never get it. */
int pthread_mutex_unlock(pthread_mutex_t *m) {
    int result = released(m, REAL(pthread_mutex_unlock)(m));
    if (has_signalled && !locks_held) has_signalled = false, give_way();
    return result;
}
int pthread_mutex_trylock(pthread_mutex_t *m) { return tried(REAL(pthread_mutex_trylock)(m)); }

int pthread_rwlock_rdlock(pthread_rwlock_t *l) { return LOCK(pthread_rwlock_tryrdlock, l, NULL); }
int pthread_rwlock_wrlock(pthread_rwlock_t *l) { return LOCK(pthread_rwlock_trywrlock, l, NULL); }
int pthread_rwlock_timedrdlock(pthread_rwlock_t *l, until t) { return LOCK(pthread_rwlock_tryrdlock, l, t); }
int pthread_rwlock_timedwrlock(pthread_rwlock_t *l, until t) { return LOCK(pthread_rwlock_trywrlock, l, t); }
int pthread_rwlock_clockrdlock(pthread_rwlock_t *l, clockid_t id, until t) { return LOCK(pthread_rwlock_tryrdlock, l, t); }
int pthread_rwlock_clockwrlock(pthread_rwlock_t *l, clockid_t id, until t) { return LOCK(pthread_rwlock_trywrlock, l, t); }
int pthread_rwlock_unlock(pthread_rwlock_t *l) { return released(l, REAL(pthread_rwlock_unlock)(l)); }
int pthread_rwlock_tryrdlock(pthread_rwlock_t *l) { return tried(REAL(pthread_rwlock_tryrdlock)(l)); }
int pthread_rwlock_trywrlock(pthread_rwlock_t *l) { return tried(REAL(pthread_rwlock_trywrlock)(l)); }

static int take(sem_t *s, until t) {
    return fail(AWAIT(!sem_trywait(s), shared_key(s), moment(t), CANCELS | (t ? INTERRUPTIBLE : RESTARTS)));
}
int sem_wait(sem_t *s) { return take(s, NULL); }
int sem_timedwait(sem_t *s, until t) { return take(s, t); }
int sem_clockwait(sem_t *s, clockid_t id, until t) { return take(s, t); }
int sem_post(sem_t *s) {
    int result = REAL(sem_post)(s);
    return notify(shared_key(s), 0), result;
}

/* A condition is only its address. The lowest bit of `__wrefs` is glibc's mark of a shared one. */
static bool is_shared(pthread_cond_t *c) { return c->__data.__wrefs & 1; }
static int64_t key_of(pthread_cond_t *c) { return is_shared(c) ? shared_key(c) : private_key(c); }
static void lock_again(void *m) { pthread_mutex_lock(m); }

static int await_condition(pthread_cond_t *c, pthread_mutex_t *m, until t) {
    int result;
    enter();
    me->notified = has_signalled = 0;
    pthread_mutex_unlock(m);
    pthread_cleanup_push(lock_again, m);
    result = AWAIT(me->notified, key_of(c), moment(t), CANCELS);
    pthread_cleanup_pop(true);
    return result;
}
int pthread_cond_wait(pthread_cond_t *c, pthread_mutex_t *m) { return await_condition(c, m, NULL); }
int pthread_cond_timedwait(pthread_cond_t *c, pthread_mutex_t *m, until t) { return await_condition(c, m, t); }
int pthread_cond_clockwait(pthread_cond_t *c, pthread_mutex_t *m, clockid_t id, until t) { return await_condition(c, m, t); }
int pthread_cond_signal(pthread_cond_t *c) { return has_signalled |= notify(key_of(c), !is_shared(c)), 0; }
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
