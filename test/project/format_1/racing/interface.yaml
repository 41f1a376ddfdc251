schema: interface_v1
topics: {scan: front/scan, cmd_vel: base/twist}
frame_prefix: ""
twist_type: plain
