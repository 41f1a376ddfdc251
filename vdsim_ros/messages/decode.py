"""Messages into values: the decoder of each kind of value that has one."""

from vdsim_ros.messages.codecs import CODECS

DECODERS = {kind: codec.decode for kind, codec in CODECS.items() if codec.decode}
