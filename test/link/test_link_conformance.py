"""One suite for every board: emulated, the C library on this computer, and the AVR binaries."""

import contextlib
import itertools
import random

import pytest
from link_rigs import EmulatedRig, HostRig, UnoRig, host_program, run, sketch

from vdsim_ros.link.protocols.vdsim import frames, protocol
from vdsim_ros.link.protocols.vdsim.protocol import (
    HOLD,
    Arm,
    BoardReport,
    BoardState,
    ControlInputs,
    Heartbeat,
    Hello,
    Info,
    Setpoint,
    Stop,
)

RIGS = {"emulated": EmulatedRig, "c_library": HostRig, "avr": UnoRig}
SESSION = 0x1234
TICK_US = 10_000
THROTTLE, BRAKE = 1, 2
# An Uno R3's 10-bit ADC resolves 26 counts of steering, and its pulses jitter by up to 10 us.
CLOSE = 200


class Host:
    """Speaks the protocol by hand, with nothing of the session's logic."""

    def __init__(self, rig, mode):
        self.rig, self.mode = rig, mode
        self.sequence = 0
        self.decoder = frames.Decoder()
        self.frames = []
        self.report = None

    def pack(self, message, **options):
        self.sequence = (self.sequence + 1) & 0xFFFF
        return protocol.pack(message, self.sequence, **options)

    def write(self, data, microseconds=TICK_US):
        found = self.decoder.feed(self.rig.run(microseconds, data))
        self.frames += found
        heard = [protocol.unpack(frame) for frame in found]
        self.report = next(
            (one for one in heard[::-1] if isinstance(one, BoardReport)), self.report
        )
        return heard

    def wait(self, microseconds):
        return self.write(b"", microseconds)

    def ask(self, message):
        """The report that answers within one tick."""
        self.write(self.pack(message))
        assert self.report.ack == self.sequence
        return self.report

    def hello(self, session=SESSION, channels=0x1F):
        heard = self.write(self.pack(Hello(session, channels)), 2 * TICK_US)
        (info,) = (message for message in heard if isinstance(message, Info))
        return info

    def arm(self, channels=0x1F):
        self.info = self.hello(channels=channels)
        assert self.ask(Arm(SESSION, self.ask(Heartbeat()).stops)).state == BoardState.ARMED

    def go(self):
        """A command that turns left and opens the throttle."""
        if self.mode == "actuator":
            return Setpoint((3000, 6000, 0, -2000, 1000))
        return ControlInputs(0, 0, 0, 0, 0, target_speed=9000, target_heading=3000)

    def drive(self, ticks=5):
        for _ in range(ticks):
            self.ask(self.go())

    def outputs(self):
        """An actuator's, from its pins or memory. A controller's are what it reports."""
        return self.rig.outputs() if self.mode == "actuator" else self.report.values

    def is_driving(self):
        steer, throttle, brake = self.outputs()[:3]
        return (
            self.report.state == BoardState.ARMED and min(steer, throttle) > 1000 and brake < CLOSE
        )

    def is_safe(self):
        """A servo without pulses is as safe as one at its safe value."""
        _, throttle, brake = self.outputs()[:3]
        unpowered = throttle is None and brake is None
        pedals_safe = unpowered or (throttle < CLOSE and brake > 10000 - CLOSE)
        return self.report.state != BoardState.ARMED and pedals_safe


def host_fixture(name, modes):
    @pytest.fixture(name=name, params=list(itertools.product(RIGS, modes)), ids="-".join)
    def fixture(request):
        kind, mode = request.param
        with contextlib.closing(RIGS[kind](mode)) as rig:
            host = Host(rig, mode)
            yield host
            assert not any(host.decoder.errors.values())

    return fixture


any_board = host_fixture("host", protocol.MODES)
actuator_board = host_fixture("actuator", ["actuator"])


def test_boots_safe_and_reports_unasked(host):
    heard = host.wait(260_000)
    assert [(one.session, one.state, one.values) for one in heard] == [
        (0, BoardState.DISARMED, ())
    ] * 5
    assert [frame.sequence for frame in host.frames] == [1, 2, 3, 4, 5]
    for before, after in itertools.pairwise(heard):
        assert after.clock_us - before.clock_us == pytest.approx(50_000, abs=1000)


def test_handshake_lists_channels_and_arms_nothing(host):
    info = host.hello()
    assert (info.session, protocol.MODES[info.mode]) == (SESSION, host.mode)
    assert info.channel_names == list(protocol.CHANNELS[: 5 if host.mode == "actuator" else 3])
    assert [channel.safe for channel in info.channels[:3]] == [HOLD, 0, 10000]
    assert 0 < info.watchdog_ms <= 100
    host.drive()
    assert host.report.state == BoardState.DISARMED
    assert host.is_safe()


def test_arming_needs_the_session_and_the_count_of_stops(host):
    assert host.ask(Arm(0, 0)).state == BoardState.DISARMED
    host.hello()
    assert host.ask(Arm(SESSION + 1, 0)).state == BoardState.DISARMED
    assert host.ask(Arm(SESSION, 1)).state == BoardState.DISARMED
    assert host.ask(Arm(SESSION, 0)).state == BoardState.ARMED


def test_every_channel_at_100_hz_without_loss(host):
    host.arm()
    host.drive(100)
    assert host.is_driving()
    assert host.report.lost == 0
    assert [frame.sequence for frame in host.frames] == list(range(1, 104))


def test_stop_is_latched(host):
    host.arm()
    host.drive()
    steer, old = host.outputs()[0], Arm(SESSION, host.report.stops)
    assert host.ask(Stop()).state == BoardState.HOST_STOP
    host.ask(old)
    host.drive()
    assert host.is_safe()
    assert host.outputs()[0] == pytest.approx(steer, abs=CLOSE)
    host.ask(Arm(SESSION, host.report.stops))
    host.drive()
    assert host.is_driving()


@pytest.mark.parametrize("phase_us", [0, 7000, 14000])
def test_goes_safe_by_itself_within_100_ms(host, phase_us):
    host.wait(phase_us)  # against the servos' 20 ms frame
    host.arm()
    host.drive()
    assert host.is_driving()
    host.wait(100_000 - TICK_US)  # the last frame began a tick ago
    if host.mode == "actuator":
        assert host.outputs()[THROTTLE] < CLOSE
        assert host.outputs()[BRAKE] > 10000 - CLOSE
    assert host.ask(host.go()).state == BoardState.WATCHDOG_STOP
    host.drive()
    assert host.is_safe()


def test_a_frame_that_comes_too_late_does_not_rescue_a_stalled_board(host):
    host.arm()
    host.rig.set_clock(host.report.clock_us + 200_000)
    assert host.ask(host.go()).state == BoardState.WATCHDOG_STOP


def test_heartbeats_keep_it_armed(host):
    host.arm()
    host.drive()
    for _ in range(4):
        host.wait(50_000)
        host.ask(Heartbeat())
    assert host.is_driving()


def test_bad_frames_get_no_answer_and_do_not_feed_the_watchdog(host):
    host.arm()
    ack = host.sequence
    other_mode = ControlInputs(*[0] * 7) if host.mode == "actuator" else Setpoint((0, 0, 0))
    bad = [
        host.pack(Heartbeat(), version=2),
        host.pack(other_mode),
        host.pack(Setpoint((1,))),
        host.pack(Hello(0, 1)),
        host.pack(host.report),
        frames.encode(0x7F, 99, b""),
        frames.encode(protocol.KINDS[Heartbeat], 99, b"x"),
        frames.encode(protocol.KINDS[Heartbeat], 99, b"x" * 70),
        host.pack(Heartbeat())[:-2] + b"\0",
    ]
    for frame in bad + bad[:2]:
        host.write(frame)
    assert (host.report.ack, host.report.state) == (ack, BoardState.WATCHDOG_STOP)


def test_stop_button_overrides_the_host(host):
    host.arm()
    host.drive()
    host.rig.button(True)
    host.drive()
    assert host.is_safe()
    host.ask(Stop())
    assert host.ask(Arm(SESSION, host.report.stops)).state == BoardState.INPUT_HELD
    host.rig.button(False)
    host.drive()
    assert host.report.state == BoardState.INPUT_STOP
    assert host.ask(Arm(SESSION, host.report.stops)).state == BoardState.ARMED


def test_a_new_session_disarms_and_a_repeated_hello_does_not(host):
    host.arm()
    host.hello()
    host.drive()
    assert host.is_driving()
    host.hello(SESSION + 1)
    host.drive()
    assert host.is_safe()


def test_a_reboot_forgets_the_session(host):
    host.arm()
    old = Arm(SESSION, host.report.stops)
    host.rig.reboot()
    host.wait(TICK_US)
    report = host.ask(old)
    assert (report.session, report.state) == (0, BoardState.DISARMED)


def test_counters_wrap_without_harm(host):
    host.rig.set_clock(2**32 - 120_000)
    host.sequence = 0xFFFF - 8
    host.arm()
    assert host.report.clock_us > 2**31
    host.drive(12)
    assert host.report.clock_us < 100_000
    assert (host.is_driving(), host.report.lost, host.report.session) == (True, 0, SESSION)


def test_the_watchdog_runs_across_the_wrap(host):
    host.rig.set_clock(2**32 - 60_000)
    host.arm()
    host.wait(100_000)
    assert host.report.state == BoardState.WATCHDOG_STOP


def test_recovers_from_junk(host):
    junk = random.Random(2).randbytes(300)
    host.write(junk, 40_000)
    host.arm()
    host.write(junk, 40_000)
    host.drive()
    assert host.is_driving()


def test_chunking_changes_nothing(host):
    host.arm()
    for offset in range(len(protocol.pack(host.go(), 0))):
        frame = host.pack(host.go())
        host.write(frame[:offset], 3000)
        assert [report.ack for report in host.write(frame[offset:], 7000)] == [host.sequence]
    heard = host.write(b"".join(host.pack(host.go()) for _ in range(3)), 2 * TICK_US)
    assert [host.sequence - report.ack for report in heard] == [2, 1, 0]
    assert host.report.lost == 0


def test_any_flipped_bit_is_dropped_and_counted(host):
    host.arm()
    bits = range(8, 8 * (len(protocol.pack(Stop(), 0)) - 1))
    for bit in bits:
        frame = bytearray(host.pack(Stop()))
        frame[bit // 8] ^= 1 << bit % 8
        (report,) = host.write(bytes(frame) + host.pack(Heartbeat()), 7000)
    assert (report.state, report.lost) == (BoardState.ARMED, len(bits))


def test_positions_follow_setpoints_within_the_boards_range(actuator):
    actuator.arm()
    wanted = (32767, -5, 7000, -2500, 1200)
    for _ in range(50):
        report = actuator.ask(Setpoint(wanted))
    limited = [actuator.info.channels[0].high, 0, *wanted[2:]]
    assert actuator.outputs() == pytest.approx(limited, abs=CLOSE)
    assert report.values[1:] == pytest.approx(limited[1:], abs=CLOSE)
    assert 7000 < report.values[0] <= limited[0] + CLOSE


def test_channels_that_are_not_selected_stay_as_they_were(actuator):
    before = list(actuator.hello(SESSION + 1) and actuator.outputs())
    actuator.arm(protocol.mask(["steer", "elevation"]))
    for _ in range(30):
        report = actuator.ask(Setpoint((1500, -1500)))
    assert report.values == pytest.approx((1500, -1500), abs=CLOSE)
    assert list(actuator.outputs()[1:4]) == before[1:4]


def test_the_servo_sketch_sends_no_pulse_until_armed():
    with contextlib.closing(UnoRig("actuator")) as rig:
        host = Host(rig, "actuator")
        host.hello()
        host.drive()
        assert rig.outputs() == [None] * 5


def test_arming_the_servo_sketch_moves_only_the_pedals_and_to_safety():
    with contextlib.closing(UnoRig("actuator")) as rig:
        host = Host(rig, "actuator")
        host.arm()
        host.wait(5 * TICK_US)
        steer, throttle, brake, *turret = rig.outputs()
        assert [steer, *turret] == [None] * 3
        assert (throttle, brake) == pytest.approx((0, 10000), abs=CLOSE)


def test_the_controller_sketch_and_the_emulated_controller_agree():
    rng = random.Random(5)
    with contextlib.closing(UnoRig("controller")) as rig:
        hosts = Host(rig, "controller"), Host(EmulatedRig("controller"), "controller")
        for host in hosts:
            host.arm()
        for tick in range(150):
            speed, heading = rng.randrange(2000), rng.randrange(-31415, 31415)
            target = 0 if tick % 40 == 39 else speed + rng.randrange(-150, 300)
            aim = (heading + rng.randrange(-4000, 4000) + 31416) % 62832 - 31416
            sensors = ControlInputs(tick // 100, tick * 50_000, speed, heading, 0, target, aim)
            on_avr, emulated = (host.ask(sensors).values for host in hosts)
            assert on_avr == pytest.approx(emulated, abs=1)  # single against double precision


@pytest.mark.parametrize("mode", protocol.MODES)
def test_sketches_fit_an_uno_and_allocate_nothing(mode):
    text, data, bss = map(int, run("avr-size", sketch(mode)).splitlines()[1].split()[:3])
    assert text + data <= 32256  # the bootloader takes the rest
    assert data + bss <= 1024  # half is left for the stack
    assert "malloc" not in run("avr-nm", sketch(mode))


def test_the_library_refuses_a_bad_config_and_stays_silent():
    good, *bad = run(host_program("bad_configs")).splitlines()
    assert good.startswith("11")
    assert len(bad) == 19
    assert [line for line in bad if not line.startswith("00")] == []
