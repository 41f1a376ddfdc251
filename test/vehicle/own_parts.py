"""Classes as a user would write them."""

import math


class LinearTire:
    def __init__(self, cornering=60000.0, slip=90000.0):
        self.cornering, self.slip = cornering, slip

    def forces(self, contact, dt):
        fx, fy = self.slip * contact.slip_ratio, -self.cornering * contact.slip_tangent
        scale = min(1.0, contact.mu * contact.load / (math.hypot(fx, fy) or 1.0))
        return scale * fx, scale * fy


class FadingTire(LinearTire):
    work = 0.0

    def forces(self, contact, dt):
        fx, fy = super().forces(contact, dt)
        self.work += dt * abs(fy * contact.slip_tangent * contact.speed)
        return fx, fy / (1 + self.work / 1000)

    def get_state(self):
        return [self.work]

    def set_state(self, state):
        (self.work,) = state


class BrokenTire(LinearTire):
    def forces(self, contact, dt):
        return (math.nan, 0) if contact.speed > 12 else super().forces(contact, dt)


class Springs:
    def __init__(self, rate=30000.0, damping=3000.0):
        self.rate, self.damping = rate, damping

    def forces(self, travel, rate, dt):
        return [self.rate * x + self.damping * v for x, v in zip(travel, rate, strict=True)]


class FrontDrive:
    def torques(self, throttle, brake, gear, spins, dt):
        return [400 * throttle * gear] * 2 + [0, 0]


class OneGear:
    def __init__(self, gear):
        self.chosen = gear

    def gear(self, state, dt):
        return self.chosen
