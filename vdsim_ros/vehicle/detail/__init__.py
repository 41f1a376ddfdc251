"""A vehicle in more detail: other tyres, motors, suspension tables, terrain and users' classes.

Only a vehicle that has one of these imports this package, or runs its code.
"""
