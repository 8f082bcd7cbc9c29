"""`python -m tfdsname` becomes the command that the portable wheel holds."""

import os
import signal
import sys


def main() -> None:
    command = os.path.join(os.path.dirname(__file__), "_native", "tfdsname")
    if not os.path.exists(command):
        print(
            "tfdsname: this package was built from source, and holds no command\n"
            "hint: install the wheel of `make portable`, or the command with `make install`",
            file=sys.stderr,
        )
        sys.exit(2)
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(command, ["tfdsname", *sys.argv[1:]])


if __name__ == "__main__":
    main()
