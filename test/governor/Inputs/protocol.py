"""Clients that break the protocol are dropped, and the others go on."""

import fcntl
import os
import resource
import signal
import socket
import struct

from rig import BOARD_BYTES, HOLD, JOIN, MAX, MIN, NOBODY, STATUS, WAKE, Case, message, until


class Protocol(Case):
    def setUp(self):
        super().setUp()
        self.governor = self.rig.serve()
        self.neighbour = self.rig.client(1200000)
        self.rig.await_limit(1200000)

    def tearDown(self):
        self.neighbour("request", 1900000)
        self.rig.await_limit(1900000)
        self.neighbour.exit()
        self.assertEqual(self.rig.limit(), MAX)
        self.governor.terminate()
        self.assertEqual(self.governor.wait(), 0)
        self.assertLessEqual(len(self.rig.messages()), 1)

    def board(self, size=BOARD_BYTES, seals=fcntl.F_SEAL_SHRINK):
        fd = os.memfd_create("board", os.MFD_ALLOW_SEALING)
        self.addCleanup(os.close, fd)
        os.ftruncate(fd, size)
        fcntl.fcntl(fd, fcntl.F_ADD_SEALS, seals)
        return fd

    def refusal(self, line):
        try:
            reply = line.recv(65536)
        except ConnectionResetError:
            reply = line.recv(65536)
        self.assertEqual(struct.unpack_from("4sII", reply), (b"PUFC", 1, 1))
        return reply[12:].rstrip(b"\0").decode()

    def test_malformed_messages(self):
        descriptors = len(os.listdir(f"/proc/{self.governor.pid}/fd"))
        with open(self.rig.config) as file:
            cases = [
                (b"GET / HTTP/1.1\r\n", [], "not in the governor's protocol"),
                (message(STATUS, version=2), [], "version 2, and the governor 1"),
                (message(STATUS)[:-1], [], "wrong size"),
                (message(STATUS) + bytes(100000), [], "wrong size"),
                (message(77), [], "unknown"),
                (message(WAKE), [], "before it joined"),
                (message(JOIN), [], "one descriptor"),
                (message(STATUS), [self.board()], "one descriptor"),
                (message(JOIN), [self.board(), self.board(), self.board()], "wrong size"),
                (message(JOIN), [self.board(seals=0)], "no sealed memfd"),
                (message(JOIN), [self.board(size=4096)], "no sealed memfd"),
                (message(JOIN), [file.fileno()], "no sealed memfd"),
            ]
            for data, fds, reason in cases:
                with self.subTest(reason), self.rig.connect() as line:
                    socket.send_fds(line, [data], fds)
                    self.assertIn(reason, self.refusal(line))
        self.assertEqual(self.rig.status()["dropped"], len(cases))
        until(lambda: len(os.listdir(f"/proc/{self.governor.pid}/fd")) <= descriptors,
              "the descriptors to be closed")

    def test_descriptor_that_is_slow_to_close(self):
        with socket.create_server(("127.0.0.1", 0)) as deaf, self.rig.connect() as line:
            with socket.create_connection(deaf.getsockname()) as slow:
                slow.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 100))
                slow.send(bytes(1 << 24), socket.MSG_DONTWAIT)
                self.governor.send_signal(signal.SIGSTOP)
                socket.send_fds(line, [message(JOIN)], [slow.fileno()])
            self.governor.send_signal(signal.SIGCONT)
            self.assertIn("no sealed memfd", self.refusal(line))

    def test_connections_of_one_user_are_limited(self):
        self.rig.open_to_users()
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        if most < 2048:
            self.skipTest("needs more descriptors")
        os.seteuid(NOBODY)
        try:
            lines = [self.rig.connect() for _ in range(1025)]
        finally:
            os.seteuid(0)
        for line in lines:
            self.addCleanup(line.close)
        self.assertIn("limit of 1024 connections", self.refusal(lines[-1]))

    def test_flood_of_wakes(self):
        with self.rig.connect() as line:
            socket.send_fds(line, [message(JOIN)], [self.board()])
            with self.assertRaises(ConnectionError):
                while True:
                    line.send(message(WAKE))
        self.assertIn("more than 1000 messages", self.rig.messages()[0])

    def test_client_that_does_not_read(self):
        with self.rig.connect() as line, self.assertRaises(ConnectionError):
            while True:
                line.send(message(STATUS))
        self.assertIn("does not read", self.rig.messages()[0])

    def test_liar_cannot_lower_a_neighbours_limit(self):
        self.neighbour("request", 2100000)
        self.rig.await_limit(2100000)
        board = self.board()
        os.pwrite(board, struct.pack("I", 1) * (BOARD_BYTES // 4), 0)
        with self.rig.connect() as line:
            socket.send_fds(line, [message(JOIN)], [board])
            until(lambda: self.rig.status()["client_count"] == 2, "the join")
            self.assert_stays(2100000)
        self.assert_stays(2100000)

    def test_nonsense_cannot_leave_the_bounds(self):
        self.neighbour("release")
        with self.rig.connect() as line:
            line.send(message(HOLD, khz=1))
            self.rig.await_limit(MIN)
            line.send(message(HOLD, khz=2**32 - 2))
            self.rig.await_limit(MAX)
        board = self.board()
        os.pwrite(board, b"\xfe" * BOARD_BYTES, 0)
        with self.rig.connect() as line:
            socket.send_fds(line, [message(JOIN)], [board])
            until(lambda: self.rig.status()["client_count"] == 2, "the join")
            self.assert_stays(MAX)
