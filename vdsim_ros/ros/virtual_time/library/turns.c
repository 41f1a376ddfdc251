/* Whose turn it is, and when the clock moves. */
#include "clock.h"
#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>

/* A controller's thread that keeps looking at the clock with no wait between, as an executor does while
 * its workers are busy, lets the others of its process go first, unless it holds a lock. Any thread that
 * goes on for long is made to sleep. */
enum { SPINS_TO_GIVE_WAY = 16, SPIN_BEGINS = 20000, SPINS_PER_SLEEP = 20, SPIN_SLEEP_NS = 100000 };
enum { HIGH_DESCRIPTOR = 500 };
#define EACH(t) for (struct thread *t = page->threads; t < page->threads + page->used; t++)

struct page *page;
LOCAL struct thread *me;
static LOCAL int64_t spins, cpu_before;
static pthread_key_t at_thread_exit;
static int files = -1;
bool is_controller;

void find_reals(void) {
    extern struct real __start_reals[], __stop_reals[];
    for (struct real *real = __start_reals; real < __stop_reals; real++) real->function = dlsym(RTLD_NEXT, real->name);
}

void give_up(const char *why) {
    dprintf(2, "vdsim: virtual time: %s\n", why);
    REAL(_exit)(125);
    __builtin_unreachable();
}

static void map_page(const char *path) {
    int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    page = mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (page == MAP_FAILED) give_up("VDSIM_CLOCK is unset, or its run is over");
    close(file);
}

/* One epoll set for the whole run, from the keeper, says which waiting threads' files are ready. */
int ready_files(void) {
    if (files >= 0) return files;
    struct sockaddr_un address = {AF_UNIX, ""};
    union { struct cmsghdr head; char room[CMSG_SPACE(sizeof(int))]; } control;
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1}, .msg_iovlen = 1,
                             .msg_control = &control, .msg_controllen = sizeof control};
    int line = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), given;
    long got = -1;
    memcpy(address.sun_path + 1, page->address, strlen(page->address));
    if (!connect(line, (struct sockaddr *)&address, sizeof(sa_family_t) + 1 + strlen(page->address)))
        got = TEMP_FAILURE_RETRY(REAL(recvmsg)(line, &message, 0));
    if (got < 1) give_up("the keeper cannot be reached");
    memcpy(&given, CMSG_DATA(&control.head), sizeof given);
    if ((files = fcntl(given, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR)) < 0) give_up("too many open files");
    close(given), close(line);
    return files;
}

static void lock_page(void) { while (__atomic_exchange_n(&page->lock, 1, __ATOMIC_ACQUIRE)) REAL(sched_yield)(); }
static bool change(struct thread *t, int from, int to) { return __sync_bool_compare_and_swap(&t->state, from, to); }
static void make_ready(struct thread *t) { if (t->state == WAITING) change(t, WAITING, READY); }

/* Threads go in the order of their commands, and then of their creation. */
static struct thread *claim_thread(int process, pid_t tid) {
    struct thread *t = page->threads;
    while (t < page->threads + page->used && t->state != FREE) t++;
    if (t == page->threads + THREADS) page->lock = 0, give_up("the run has too many threads");
    *t = (struct thread){.tid = tid, .process = process, .deadline = NEVER,
                         .order = (int64_t)page->processes[process].rank << 40 | ++page->created};
    page->processes[process].threads++;
    t->state = READY;
    page->used += t == page->threads + page->used;
    return t;
}

struct thread *new_thread(int process) {
    lock_page();
    struct thread *t = claim_thread(process, 0);
    page->lock = 0;
    return t;
}

/* A new process and its parent both ask, in either order. An `exec` finds its earlier self. */
struct thread *main_thread_of(pid_t pid) {
    const char *given = getenv("VDSIM_CLOCK_RANK");
    int rank = me ? page->processes[me->process].rank : given ? abs(atoi(given)) % PROCESSES : 0;
    struct thread *found = NULL;
    lock_page();
    EACH(t) if (t->state != FREE && page->processes[t->process].pid == pid && t->tid == pid) found = t;
    for (int i = 0; !found && i < PROCESSES; i++) {
        if (page->processes[i].pid) continue;
        page->processes[i] = (struct process){pid, rank, page->births[rank]++, .status = -1, .born = page->now};
        found = claim_thread(i, pid);
    }
    page->lock = 0;
    if (!found) give_up("the run has too many processes");
    return found;
}

/* A thread that has given way goes on after those of its process, and before any other process. */
static struct thread *first_ready(void) {
    struct thread *first = NULL, *waiting = NULL, *sibling = NULL;
    EACH(t) {
        if (t->state != READY) continue;
        if (t->gave_way && (!waiting || t->gave_way < waiting->gave_way)) waiting = t;
        if (!first || t->order < first->order) first = t;
    }
    if (!waiting) return first;
    EACH(t) {
        bool may_go = t->state == READY && t->process == waiting->process && !t->gave_way;
        if (may_go && (!sibling || t->order < sibling->order)) sibling = t;
    }
    return sibling ?: waiting;
}

static void look_at_files(void) {
    struct epoll_event events[64];
    int count;
    do {
        count = REAL(epoll_wait)(ready_files(), events, 64, 0);
        if (count < 0) files = -1; /* the program has closed it */
        for (int i = 0; i < count; i++) make_ready(&page->threads[events[i].data.u32]);
    } while (count == 64 || count < 0);
    EACH(t) if (t->polls) make_ready(t);
}

/* The kernel's letter: S while it sleeps, and R while it can run. */
static char kernel_state(struct thread *t) {
    char text[64] = "";
    snprintf(text, sizeof text, "/proc/%d/task/%d/stat", page->processes[t->process].pid, t->tid);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    bool whole = REAL(read)(file, text, sizeof text - 1) > 0;
    close(file);
    return whole && strrchr(text, ')') ? strrchr(text, ')')[2] : 0;
}

static int choose(void) {
    for (struct thread *next;;) {
        if (__atomic_exchange_n(&page->signalled, 0, __ATOMIC_SEQ_CST)) return UNSETTLED;
        if ((next = first_ready())) return next - page->threads;
        if (page->stirred) {
            page->stirred = 0;
            look_at_files();
            continue;
        }
        int64_t earliest = NEVER;
        EACH(t) {
            if (t->state == AWAY && kernel_state(t) != 'S') return UNSETTLED;
            if (t->state == WAITING && t->deadline < earliest) earliest = t->deadline;
        }
        if (first_ready()) continue;
        if (earliest > page->limit || earliest > NEVER / 4) return IDLE;
        if (earliest > page->now) page->now = earliest;
        EACH(t) if (t->deadline <= earliest) make_ready(t);
    }
}

static void pass_turn(void) {
    int next = choose();
    page->turns++;
    page->turn = next;
    if (next < 0) return;
    struct thread *t = &page->threads[next];
    t->state = RUNNING;
    if (t != me) REAL(syscall)(SYS_futex, &t->state, FUTEX_WAKE, 1);
}

/* Returns whether a signal's handler ran. The kernel restarts only a wait that has no timeout. */
static bool await_turn(int how) {
    bool interrupted = false;
    for (int state; (state = me->state) != RUNNING;) {
        struct timespec *limit = how & RESTARTS ? NULL : &(struct timespec){3600, 0};
        if (state == AWAY) me->state = READY;
        else if (REAL(syscall)(SYS_futex, &me->state, FUTEX_WAIT, state, limit) && errno == EINTR)
            interrupted = true, make_ready(me);
    }
    return interrupted;
}

static void count_cpu(void) {
    struct process *p = &page->processes[me->process];
    struct timespec used;
    REAL(clock_gettime)(CLOCK_THREAD_CPUTIME_ID, &used);
    int64_t more = span(&used) - cpu_before;
    cpu_before += more;
    if (!page->measured_from || page->now < page->measured_from) return;
    p->cpu += more;
    p->burst = more + (p->burst_at == page->now ? p->burst : 0);
    p->burst_at = page->now;
    if (p->burst > p->longest_burst) p->longest_burst = p->burst;
}

/* Gives up the turn once. The caller then looks again at what it waits for, and is no longer `first`. */
int wait_for(int64_t key, int64_t deadline, int how, bool first) {
    int error = errno;
    if (deadline <= page->now) {
        if (first) count_spin();
        return ETIMEDOUT;
    }
    spins = 0;
    me->key = key, me->deadline = deadline, me->polls = how & POLLS;
    if (first) me->since = page->turns, page->stirred = 1, count_cpu();
    if (key) page->awaited[key % HINTS] = 1;
    if (change(me, RUNNING, WAITING)) pass_turn(); /* a signal's handler may not have the turn */
    bool interrupted = await_turn(how);
    me->key = me->polls = 0;
    if (how & CANCELS) pthread_testcancel();
    errno = error;
    return interrupted && how & (INTERRUPTIBLE | RESTARTS) ? EINTR : 0;
}

/* Wakes the one thread that has waited longest if `most` is 1, or else all. Returns whether it woke any. */
bool notify(int64_t key, int most) {
    if (!page || !page->awaited[key % HINTS]) return false;
    struct thread *longest = NULL;
    bool hinted = false, woke = false;
    EACH(t) {
        hinted |= t->state != FREE && t->key && t->key % HINTS == key % HINTS;
        if (t->state == FREE || t->key != key || (most == 1 && t->notified)) continue;
        woke = true;
        if (most != 1) t->notified = 1, make_ready(t);
        else if (!longest || t->since < longest->since) longest = t;
    }
    if (longest) longest->notified = 1, make_ready(longest);
    page->awaited[key % HINTS] = hinted;
    return woke;
}

void retry_all(void) { EACH(t) make_ready(t); }

/* A signal must find the others in their waits, and the keeper then lets its handler finish. */
void before_signal(void) {
    enter();
    if (me->state == RUNNING)
        EACH(t) while (t != me && t->state == WAITING && kernel_state(t) == 'R') REAL(sched_yield)();
    page->signalled = 1;
}

static bool sibling_is_ready(void) {
    EACH(t) if (t->state == READY && t->process == me->process) return true;
    return false;
}

void give_way(void) {
    if (!is_controller || spins < SPINS_TO_GIVE_WAY || locks_held || !sibling_is_ready()) return;
    int error = errno;
    me->gave_way = page->turns;
    if (change(me, RUNNING, READY)) pass_turn(), await_turn(0);
    me->gave_way = 0, errno = error;
}

void count_spin(void) {
    int64_t count = ++spins;
    if (count < SPIN_BEGINS || count % SPINS_PER_SLEEP || me->state != RUNNING) return give_way();
    AWAIT(false, 0, page->now + SPIN_SLEEP_NS, 0);
    spins = count;
}

void leave(void *thread) {
    static LOCAL int rounds;
    if (++rounds < 3) { /* so that other destructors run first, and still have the turn */
        pthread_setspecific(at_thread_exit, thread);
        return;
    }
    enter();
    count_cpu();
    notify(private_key((void *)me->handle), 0);
    struct thread *gone = me;
    me = NULL, gone->state = FREE, page->stirred = 1;
    pass_turn();
}

void adopt(struct thread *thread) {
    if (thread->tid == getpid() && me) { /* the child of a fork, which may close any descriptor */
        if (files >= 0) close(files);
        files = -1;
        memcpy(page->processes[thread->process].command, page->processes[me->process].command, 200);
    }
    me = thread, me->tid = gettid(), cpu_before = spins = 0;
    if (me->tid != getpid()) pthread_setspecific(at_thread_exit, me);
    await_turn(0);
}

/* The keeper cannot ask the kernel once a parent has, which a shell does at once. */
void note_exit(pid_t pid, int status) {
    for (int i = 0; page && i < PROCESSES; i++) if (page->processes[i].pid == pid) page->processes[i].status = status;
}
static void note_own_exit(int code, void *unused) { note_exit(getpid(), (code & 255) << 8); }
void _exit(int code) {
    note_own_exit(code, NULL);
    REAL(_exit)(code);
    __builtin_unreachable();
}

static void attach(void) {
    map_page(getenv("VDSIM_CLOCK"));
    struct thread *first = main_thread_of(getpid());
    struct process *p = &page->processes[first->process];
    EACH(t) if (t != first && t->process == first->process) t->state = FREE; /* ended by an exec */
    int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    memset(p->command, 0, sizeof p->command);
    for (long i = REAL(read)(file, p->command, sizeof p->command - 1) - 1; i-- > 0;)
        if (!p->command[i]) p->command[i] = ' ';
    close(file);
    cpu_set_t cores = {0};
    CPU_SET(page->core, &cores);
    sched_setaffinity(0, sizeof cores, &cores);
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0}); /* a hand-over is then one switch */
    prctl(PR_SET_PTRACER, page->keeper); /* who reads which system call a thread is in */
    pthread_key_create(&at_thread_exit, leave);
    p->loading_until = 0;
    on_exit(note_own_exit, NULL);
    adopt(first);
    seed_randomness();
    if ((is_controller = getenv("VDSIM_CLOCK_SEED"))) AWAIT(false, 0, page->controllers_from, 0);
}

/* Every replaced function begins here. A thread that is new or was away waits for its turn. */
void enter(void) {
    if (me && me->state != AWAY) return;
    int error = errno;
    if (!page) attach();
    else if (me) await_turn(0);
    else adopt(new_thread(main_thread_of(getpid())->process));
    errno = error;
}

/* rclcpp orders the callbacks of one instant by their addresses, so what a controller starts gets fixed ones. */
__attribute__((constructor)) static void on_load(void) {
    if (getenv("VDSIM_CLOCK")) enter();
    if (is_controller) personality(personality(0xffffffff) | ADDR_NO_RANDOMIZE);
}

/* The rest is for the keeper. */

void vdsim_open(const char *path, int epoll_set) { map_page(path), files = epoll_set; }

void vdsim_pass_turn(int everyone_retries) {
    if (everyone_retries) retry_all();
    page->stirred = 1;
    pass_turn();
}

int vdsim_take_turn(int from) { return change(&page->threads[from], RUNNING, AWAY); }

/* Whether this system call ends by the computer's own clock. */
int vdsim_is_timed(long number, const long *a) {
    switch (number) {
    case SYS_nanosleep: case SYS_clock_nanosleep: case SYS_restart_syscall: return 1;
    case SYS_futex: return a[3] != 0;
    case SYS_ppoll: case SYS_rt_sigtimedwait: return a[2] != 0;
    case SYS_pselect6: return a[4] != 0;
    case SYS_epoll_pwait: return (int)a[3] >= 0;
#ifdef SYS_poll
    case SYS_poll: return (int)a[2] >= 0;
    case SYS_select: return a[4] != 0;
    case SYS_epoll_wait: return (int)a[3] >= 0;
#endif
    default: return 0;
    }
}
