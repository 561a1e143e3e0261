"""The local ports of TCP cases, in a network that has only the loopback interface."""
import pathlib
import shutil
import time

import faults
import harness
import servers

SETTINGS = pathlib.Path("/proc/sys/net/ipv4")
# Not a loopback address, so the fuzzer takes it for another machine's.
ELSEWHERE = "192.0.2.1"
OWN_PORTS = range(61000, 65536)
DEFINITION = 'reply any; request r { u32 n [full_range]; }'


class Ports(faults.Test):
    def set_up_network(self, has_timestamps, kernel_ports):
        if not shutil.which("ip"):
            self.skipTest("iproute2 is not installed")
        try:
            servers.isolate()
            (SETTINGS / "tcp_timestamps").write_text(str(int(has_timestamps)))
            (SETTINGS / "tcp_tw_reuse").write_text("0")
            (SETTINGS / "ip_local_port_range").write_text(f"{kernel_ports[0]} {kernel_ports[-1]}")
        except (servers.Unavailable, OSError) as why:
            self.skipTest(str(why))
        if harness.call("ip", "address", "add", ELSEWHERE, "dev", "lo", status=None).returncode:
            self.skipTest("no address can be added")

    def connections(self, host, cases):
        """Runs that many cases against a server that closes last. Returns the time and the port of each connection."""
        seen = []

        def handle(connection):
            seen.append((time.monotonic(), connection.getpeername()[1]))
            harness.read_all(connection)
            connection.sendall(b"ok")

        server = self.serve(handle, host=host, port=8000)
        report = self.fuzz(self.build(DEFINITION), "--target", server.url, "--limit", cases, "--duration", "40s", "--full-wait", status=0)
        self.assertEqual(report["outcomes"], {"ok": cases})
        return seen

    def test_on_loopback_our_own_ports_go_round_without_timestamps(self):
        self.set_up_network(False, range(40000, 40100))
        for host in "127.0.0.1", "::1":
            ports = [port for _, port in self.connections(host, len(OWN_PORTS) + 1000)]
            self.assertGreater(sum(port in OWN_PORTS for port in ports), len(OWN_PORTS) + 900)

    def test_on_loopback_a_full_table_of_time_waits_leaves_no_server_waiting(self):
        self.set_up_network(False, range(40000, 40100))
        (SETTINGS / "tcp_max_tw_buckets").write_text(str(len(OWN_PORTS)))
        self.connections("127.0.0.1", len(OWN_PORTS) + 1000)
        last_ack = "09"
        faults.wait_until(lambda: all(line.split()[3] != last_ack for line in pathlib.Path("/proc/net/tcp").read_text().splitlines()), 2)

    def test_elsewhere_the_kernels_ports_are_used_again(self):
        kernel_ports = range(40000, 40200)
        self.set_up_network(True, kernel_ports)
        self.assertLessEqual({port for _, port in self.connections(ELSEWHERE, 1000)}, set(kernel_ports))

    def test_elsewhere_without_timestamps_the_ports_are_made_to_last_a_minute(self):
        kernel_ports = range(40000, 42000)
        burst, more = len(kernel_ports) // 4, 50
        self.set_up_network(False, kernel_ports)
        times, ports = zip(*self.connections(ELSEWHERE, burst + more))
        self.assertLessEqual(set(ports), set(kernel_ports))
        # The server's threads note the time late, so one interval in five is allowed for.
        self.assertGreater(times[-1] - times[-more], 0.8 * more * 60 / (len(kernel_ports) - burst))


harness.main()
