"""A user's terminal. It arms the board if it can, and prints each node that it ever finds."""

import sys

import rclpy
from std_srvs.srv import SetBool

rclpy.init()
node = rclpy.create_node(sys.argv[1])
client, known, armed = node.create_client(SetBool, "/ego/bridge/arm"), {sys.argv[1]}, False
while True:
    for name in set(node.get_node_names()) - known:
        known.add(name)
        print(name, flush=True)
    if client.service_is_ready() and not armed:
        answer = client.call_async(SetBool.Request(data=True))
        rclpy.spin_until_future_complete(node, answer, timeout_sec=2)
        if armed := answer.done() and answer.result().success:
            print("armed", flush=True)
    rclpy.spin_once(node, timeout_sec=0.1)
