"""A Modbus/TCP device made of Debian's libmodbus, with 1000 of each kind of coil and register.

    modbus_server.py PORT
"""
import ctypes
import sys

LONGEST_REQUEST = 260

modbus = ctypes.CDLL("libmodbus.so.5")
modbus.modbus_new_tcp.restype = modbus.modbus_mapping_new.restype = ctypes.c_void_p
context = ctypes.c_void_p(modbus.modbus_new_tcp(b"127.0.0.1", int(sys.argv[1])))
mapping = ctypes.c_void_p(modbus.modbus_mapping_new(1000, 1000, 1000, 1000))
# libmodbus sleeps for this long before it refuses a request: 1 microsecond, not half a second.
modbus.modbus_set_response_timeout(context, 0, 1)
# It serves one client at a time, and waits this long for the rest of a short request: 10 ms, not half a second.
modbus.modbus_set_byte_timeout(context, 0, 10000)
listener = ctypes.c_int(modbus.modbus_tcp_listen(context, 128))
request = ctypes.create_string_buffer(LONGEST_REQUEST)
while modbus.modbus_tcp_accept(context, ctypes.byref(listener)) >= 0:
    while (length := modbus.modbus_receive(context, request)) > 0:
        modbus.modbus_reply(context, request, length, mapping)
    modbus.modbus_close(context)
sys.exit("cannot accept")
