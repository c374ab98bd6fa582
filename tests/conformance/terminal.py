"""Runs an interactive client in a terminal, until it shows the scripted model's answer."""

import os
import pty
import select
import signal
import subprocess
import sys
import termios

import click

if __name__ == "__main__":
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (50, 160))
    client = subprocess.Popen(sys.argv[1:], stdin=terminal, stdout=terminal, stderr=terminal, process_group=0)
    os.close(terminal)
    signal.signal(signal.SIGALRM, lambda *_: sys.exit("The client gave no answer."))
    signal.alarm(90)
    shown = b""
    try:
        while "Done." not in click.unstyle(shown.decode(errors="replace")):
            # A client may draw its answer letter by letter, between other things. Then it falls silent.
            if select.select([screen], [], [], 5)[0]:
                shown += os.read(screen, 4096)
            elif b"interrupt" in shown:
                break
    finally:
        os.killpg(client.pid, signal.SIGKILL)
        print(shown.decode(errors="replace")[-2000:])
