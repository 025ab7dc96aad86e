"""Ways for a stand-in to go wrong in the middle of an answer."""

import socket
import struct
import time

FAULTS = ("stall", "reset", "drop", "ignore range", "html", "html for the range")
TRICKLES = ("trickle", "trickle headers")
PAGE = b"<html><body>Sign in to this network.</body></html>"


def break_off(handler, fault):
    """Do it, once the headers are sent. Returns whether the answer is over."""
    if fault == "stall":
        time.sleep(3)
    elif fault == "reset":
        handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        handler.rfile.close()
        handler.connection.close()
    handler.close_connection |= fault in ("stall", "reset", "drop")
    return fault in ("stall", "reset")


def trickle(handler, fault):
    """Send a byte now and then, in the headers or in the body, until the client hangs up."""
    handler.wfile.write(b"HTTP/1.0 206 Partial Content\r\nContent-Length: 99999\r\n")
    handler.wfile.write(b"X-Slow: " if fault == "trickle headers" else b"\r\n")
    for _ in range(400):
        handler.wfile.write(b"x")
        time.sleep(0.05)


def as_page(size):
    """A web page of just the size that was asked for."""
    return (PAGE * (size // len(PAGE) + 1))[:size]
