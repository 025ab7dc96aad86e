"""Ways for a stand-in to go wrong in the middle of an answer."""

import socket
import struct
import time

FAULTS = ("stall", "reset", "drop", "ignore range", "html", "html for the range")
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


def as_page(size):
    """A web page of just the size that was asked for."""
    return (PAGE * (size // len(PAGE) + 1))[:size]
