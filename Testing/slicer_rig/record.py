"""What the application has shown or done outside the panel, during one test."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Dialog:
    """The ``details`` of a file dialog are its starting path and its filters, a line each."""

    kind: str
    text: str
    details: str = ""


@dataclass
class Record:
    dialogs: list = field(default_factory=list)
    answers: list = field(default_factory=list)
    untaken_errors: list = field(default_factory=list)
    faults: list = field(default_factory=list)
    urls: list = field(default_factory=list)
    installed: list = field(default_factory=list)

    def show(self, kind, text, details=""):
        self.dialogs.append(Dialog(kind, text, details))
        if kind == "error":
            self.untaken_errors.append(self.dialogs[-1])

    def ask(self, kind, text, details=""):
        self.show(kind, text, details)
        if not self.answers:
            self.faults.append(AssertionError(f"no answer was ready for {self.dialogs[-1]}"))
            return None
        return self.answers.pop(0)

    def raise_faults(self):
        """The first exception that a slot, an observer or Qt itself kept from the test."""
        faults, self.faults[:] = self.faults[:], []
        if faults:
            raise faults[0]

    def clear(self):
        for entries in vars(self).values():
            entries.clear()


record = Record()
