"""One codec for each kind of value. Each module here holds those of one family of ROS messages.

To add a message type, add an entry to the `CODECS` of its family.
"""

from vdsim_ros.messages.codecs import basic, motion, ranging, scene, sensors

CODECS = basic.CODECS | motion.CODECS | sensors.CODECS | ranging.CODECS | scene.CODECS
