import json
import sys


class Lock:
    """The system under test. Opening it should forget the wrong codes, and doesn't."""

    def __init__(self) -> None:
        self.state, self.tries = "closed", 0

    def take(self, event: str) -> None:
        if event == "wrong code":
            self.tries += 1
            self.state = "blocked" if self.tries == 3 else "closed"
        elif event == "reset":
            self.state, self.tries = "closed", 0
        else:
            self.state = "open" if event == "right code" else "closed"


lock = Lock()
for line in sys.stdin:
    lock.take(json.loads(line)["event"])
    print(json.dumps({"state": lock.state}), flush=True)
